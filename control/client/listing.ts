import type { Status, StatusPage, TimelineEntry, TimelineIdPage } from './types.js';

export interface Paging<Page, Item> {
  items: (page: Page) => Item[];
  /** The cursor or max_id of the following page, or null at the end. */
  next: (page: Page) => string | null;
}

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
