// Under `ids=text` the readers give numbers, so nothing after them knows of texts. The texts wait
// here, to be stored once the whole file is checked and before its first row.
import { NUMBERS } from '../../store/ids/app-ids.js';
import { readTexts, storeTexts } from '../../store/ids/table.js';
import { numberOfText, type IdSort } from '../../store/ids/text.js';
import { parseId } from '../../store/lists/list.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';
import { InputError } from './input-error.js';
import type { Observer } from './report.js';
import { Bodies } from './row-spool.js';
import { PairSpool } from './spool.js';
import { inBatches } from './text/lines.js';

const REMEMBERED = 100_000;

interface Named {
  id: bigint;
  text: string;
  /** Absent for `--owner`. */
  line?: number;
}

const sameHash = ({ text, line }: Omit<Named, 'id'>, other: string) =>
  new InputError(`the id ${JSON.stringify(text)} cannot be used: ${other} has its hash`, line);

/** Keeps any number of a file's ids on disk. */
export class FileTexts {
  private readonly bodies = new Bodies();
  /** Sorted by the number as a float, which brings equal ones together, among a few near ones. */
  private readonly byNumber = new PairSpool();
  private readonly recent = new Map<string, bigint>();
  /** After `check`: the last of those that Skein lacks. */
  private lastNew: bigint | undefined;

  constructor(private readonly hash = numberOfText) {}

  add(text: string, line?: number): bigint {
    const known = this.recent.get(text);
    if (known !== undefined) return known;
    const id = this.hash(text);
    const bytes = Buffer.from(`${text},${line ?? ''}`);
    this.byNumber.add(this.bodies.add(bytes), id, Number(id));
    if (this.recent.size === REMEMBERED) this.recent.clear();
    // A copy, since a cell may be a view that keeps a whole piece of the file in memory.
    this.recent.set(bytes.toString('utf8', 0, Buffer.byteLength(text)), id);
    return id;
  }

  /** Those that Skein lacks. Refuses one whose number is another's, in the file or in Skein. */
  async *unstored(sql: Sql): AsyncGenerator<Named[]> {
    for await (const batch of inBatches(this.distinct(), IDS_PER_STATEMENT)) {
      const stored = await readTexts(
        sql,
        batch.map(({ id }) => id),
      );
      const clash = batch.find(({ id, text }) => (stored.get(id) ?? text) !== text);
      if (clash) throw sameHash(clash, 'another in Skein');
      const absent = batch.filter(({ id }) => !stored.has(id));
      if (absent.length > 0) yield absent;
    }
  }

  /** Checks all, and then stores them. Every other check must come first. */
  async settle(sql: Sql, rows: number, observer: Observer): Promise<void> {
    for await (const batch of this.unstored(sql)) this.lastNew = batch.at(-1)?.id;
    if (this.lastNew === undefined) return;
    observer.progress({ phase: 'loading', done: 0, total: rows });
    await this.store(sql);
  }

  /** A failover may have lost the last texts, and the rows have gone to the new primary. */
  async storeIfLost(sql: Sql): Promise<void> {
    if (this.lastNew === undefined) return;
    if ((await readTexts(sql, [this.lastNew])).size === 0) await this.store(sql);
  }

  /** The loaders know only numbers, and so do their messages. */
  async inMessage(sql: Sql, message: string): Promise<string> {
    const ids = new Set((message.match(NUMBERS) ?? []).flatMap((digits) => parseId(digits) ?? []));
    if (ids.size === 0) return message;
    const texts = await readTexts(sql, ids);
    for (const { from, to } of this.byNumber.sorted()) {
      if (ids.has(to) && !texts.has(to)) texts.set(to, this.read(from, to).text);
    }
    return message.replace(NUMBERS, (digits) => {
      const text = texts.get(BigInt(digits));
      return text === undefined ? digits : JSON.stringify(text);
    });
  }

  close(): void {
    this.bodies.close();
    this.byNumber.close();
  }

  private async store(sql: Sql): Promise<void> {
    for await (const batch of inBatches(this.distinct(), IDS_PER_STATEMENT)) {
      const texts = batch.map(({ text }) => text);
      const [text] = await storeTexts(sql, texts);
      if (text !== undefined) throw sameHash({ text }, 'one that was stored meanwhile');
    }
  }

  private *distinct(): Generator<Named> {
    const seen = new Map<bigint, string>();
    let near = -1;
    for (const { from, to: id, time } of this.byNumber.sorted()) {
      if (time !== near) seen.clear();
      near = time;
      const named = this.read(from, id);
      const earlier = seen.get(id);
      seen.set(id, named.text);
      if (earlier === undefined) yield named;
      else if (earlier !== named.text) throw sameHash(named, JSON.stringify(earlier));
    }
  }

  private read(place: bigint, id: bigint): Named {
    const [text = '', line] = this.bodies.read(place).toString().split(',');
    return { id, text, line: line ? Number(line) : undefined };
  }
}

/** Under `ids=number` there are none. */
export async function withFileTexts<T>(sort: IdSort, work: (texts?: FileTexts) => Promise<T>) {
  const texts = sort === 'text' ? new FileTexts() : undefined;
  return work(texts).finally(() => texts?.close());
}
