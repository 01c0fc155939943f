import type { Status, StatusPage, TimelineEntry, TimelineIdPage, TimelineQuery } from './types.js';

export interface Paging<Page, Item> {
  items: (page: Page) => Item[];
  /** The cursor, max_id or min_id of the following page, or null at the end. */
  next: (page: Page) => string | null;
}

const DEFAULT_TIMELINE_PAGE = 20;
const LARGEST_TIMELINE_PAGE = 200;

export const cursorPaging = <Page extends { next_cursor: string }, Item>(
  items: (page: Page) => Item[],
): Paging<Page, Item> => ({
  items,
  next: ({ next_cursor }) => (next_cursor === '0' ? null : next_cursor),
});

export const STATUS_PAGING: Paging<StatusPage, Status> = {
  items: (page) => page.statuses,
  next: (page) => page.next_max_id,
};

export const ENTRY_PAGING: Paging<TimelineIdPage, TimelineEntry> = {
  items: (page) => page.ids.map((id, at) => ({ id, external_id: page.external_ids?.[at] ?? null })),
  next: (page) => page.next_max_id,
};

/** Iterate it for every item. A page is fetched only once it is needed. */
export class Listing<Page, Item> implements AsyncIterable<Item> {
  constructor(
    private readonly paging: Paging<Page, Item>,
    private readonly read: (place?: string) => Promise<Page>,
  ) {}

  /** The first page alone. */
  page(): Promise<Page> {
    return this.read();
  }

  async *pages(): AsyncGenerator<Page, void> {
    let place: string | null | undefined;
    while (place !== null) {
      const page = await this.read(place);
      place = this.paging.next(page);
      yield page;
    }
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item, void> {
    for await (const page of this.pages()) yield* this.paging.items(page);
  }
}

/** Walks down from the newest, or up from `min_id`. `read` is told the size of a full page. */
export function timelineListing<Page, Item extends { id: string }>(
  paging: Paging<Page, Item>,
  query: TimelineQuery,
  read: (query: TimelineQuery & { count: number }) => Promise<Page>,
): Listing<Page, Item> {
  const count = Math.min(query.count ?? DEFAULT_TIMELINE_PAGE, LARGEST_TIMELINE_PAGE);
  if (query.min_id === undefined) {
    return new Listing(paging, (place) => read({ ...query, count, max_id: place ?? query.max_id }));
  }
  const items = (page: Page) => [...paging.items(page)].reverse();
  return new Listing({ items, next: (page) => items(page)[count - 1]?.id ?? null }, (place) =>
    read({ ...query, count, min_id: place ?? query.min_id }),
  );
}
