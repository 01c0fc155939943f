import { readTexts } from '../../store/ids/table.js';
import type { IdSort } from '../../store/ids/text.js';
import {
  hasAppOwner,
  InnerKind,
  isKind,
  listName,
  parseId,
  type ListRef,
} from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';

const MOST_TRACKED = 20_000;
const MOST_SAVED = 5000;

/** Undefined unless the text is what `listName` gives. */
function parseListName(name: string): ListRef | undefined {
  const [, kind = '', minus, digits = ''] = /^(\w+):(-?)(\d+)$/.exec(name) ?? [];
  const owner = parseId(digits);
  if (!isKind(kind) || owner === undefined) return undefined;
  if (!minus) return { kind, owner };
  // A channel's timeline.
  return kind === InnerKind.outbox ? { kind, owner: -owner } : undefined;
}

/** The lists and timelines that are read most: by this service's own reads, and nginx's samples. */
export class HotLists {
  private scores = new Map<string, number>();
  private unsaved = false;
  private saved = '[]';

  constructor(
    private readonly sql: Sql,
    private readonly table: string,
    private readonly sort: IdSort,
  ) {}

  note(list: ListRef): void {
    this.noteName(listName(list));
  }

  noteName(name: string): void {
    this.scores.set(name, (this.scores.get(name) ?? 0) + 1);
    this.unsaved = true;
    if (this.scores.size < MOST_TRACKED) return;
    // Halving lets the hot lists of today overtake those of last month.
    this.scores = new Map(this.ranked(MOST_TRACKED / 2).map(([kept, score]) => [kept, score / 2]));
  }

  top(count: number): ListRef[] {
    return this.ranked(count).flatMap(([name]) => parseListName(name) ?? []);
  }

  async load(): Promise<void> {
    const [row] = await this.sql.rows<[Buffer]>(`SELECT scores FROM ${this.table} WHERE id = 1`);
    if (!row) return;
    this.saved = row[0].toString();
    this.scores = new Map(JSON.parse(this.saved) as [string, number][]);
  }

  async save(): Promise<void> {
    if (!this.unsaved) return;
    this.unsaved = false;
    const scores = JSON.stringify(await this.withoutUnseen(this.ranked(MOST_SAVED)));
    if (scores === this.saved) return;
    await this.sql.run(`REPLACE INTO ${this.table} (id, scores) VALUES (1, ?)`, [scores]);
    this.saved = scores;
  }

  /** To read a text id that was never written must leave nothing in SQL. */
  private async withoutUnseen(ranked: [string, number][]): Promise<[string, number][]> {
    if (this.sort === 'number') return ranked;
    const owners = ranked.map(([name]) => {
      const list = parseListName(name);
      return list && hasAppOwner(list) ? list.owner : undefined;
    });
    const seen = await readTexts(
      this.sql,
      owners.flatMap((owner) => owner ?? []),
    );
    return ranked.filter((_, at) => owners[at] === undefined || seen.has(owners[at]));
  }

  private ranked(count: number): [string, number][] {
    return [...this.scores].sort((a, b) => b[1] - a[1]).slice(0, count);
  }
}
