// A transaction's statements, in as few round trips as their results allow. Those that are asked
// for together share a packet, with any whose result nobody needs. The server runs a packet in
// order and stops at its first error, so a COMMIT at its end is safe.
import type { Readable } from 'node:stream';
import type mysql from 'mysql2';
import { slices } from '../../../base/concurrency/batcher.js';
import { isConflict } from '../failures.js';
import type { Session, Sql } from './session.js';

/** Of a packet of several statements. Far below any server's max_allowed_packet. */
const PACKET_CHARACTERS = 1_000_000;

interface Statement {
  text: string;
  file?: () => Readable;
  caller?: { resolve(result: unknown): void; reject(error: unknown): void };
}

export class Pipeline implements Sql {
  private readonly waiting: Statement[] = [];
  private characters = 0;
  private busy = false;
  private ending: { reason: unknown } | undefined;

  constructor(private readonly session: Session) {}

  rows<Row extends unknown[]>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.ask(this.session.format(sql, values));
  }

  run(sql: string, values?: unknown[], file?: () => Readable): Promise<mysql.ResultSetHeader> {
    return this.ask(this.session.format(sql, values), file);
  }

  async runLater(sql: string, values?: unknown[]): Promise<void> {
    const text = this.session.format(sql, values);
    const fits = this.session.packs && this.characters + text.length <= PACKET_CHARACTERS;
    if (fits && !this.ending) this.add({ text });
    else await this.ask(text);
  }

  /** Nothing more is sent, since it could run outside the transaction. */
  end(reason: unknown): void {
    this.ending ??= { reason };
    for (const { caller } of this.waiting.splice(0)) caller?.reject(this.ending.reason);
  }

  private ask<Result>(text: string, file?: () => Readable): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.add({ text, file, caller: { resolve, reject } });
      if (this.ending) this.end(this.ending.reason);
      else this.schedule();
    });
  }

  private add(statement: Statement): void {
    this.waiting.push(statement);
    this.characters += statement.text.length;
  }

  private schedule(): void {
    if (this.busy || !this.waiting.some(({ caller }) => caller)) return;
    this.busy = true;
    // By the next tick, every chain of promises has come to its next statement.
    if (this.session.packs) process.nextTick(() => void this.send());
    else void this.send();
  }

  private takePacket(): Statement[] {
    let [count, characters] = [0, 0];
    for (const { text, file } of this.waiting) {
      if (count > 0 && (file || characters + text.length > PACKET_CHARACTERS)) break;
      characters += text.length;
      count++;
      if (file || !this.session.packs) break;
    }
    this.characters -= characters;
    return this.waiting.splice(0, count);
  }

  private async send(): Promise<void> {
    const packet = this.takePacket();
    const [first] = packet;
    if (!first) return;
    try {
      const results =
        packet.length === 1
          ? [await this.session.run(first.text, undefined, first.file)]
          : await this.session.runAll(packet.map(({ text }) => text));
      packet.forEach(({ caller }, at) => caller?.resolve(results[at]));
    } catch (error) {
      // Only the failure of a lone statement may be caught and outlived.
      const isAlone = first.caller && packet.length === 1 && this.waiting.length === 0;
      if (!isAlone || isConflict(error) || this.session.broken) this.end(error);
      for (const { caller } of packet) caller?.reject(error);
    }
    this.busy = false;
    this.schedule();
  }
}

/** For a statement whose result is not needed. In a transaction, its error may come with a later one. */
export const runLater = (sql: Sql, statement: string, values?: unknown[]): Promise<unknown> =>
  sql instanceof Pipeline ? sql.runLater(statement, values) : sql.run(statement, values);

/** In order. In a transaction, the slices share their round trips. */
export async function readInSlices<T>(
  sql: Sql,
  items: readonly T[],
  size: number,
  read: (slice: T[]) => Promise<void>,
): Promise<void> {
  if (sql instanceof Pipeline) await Promise.all(Array.from(slices(items, size), read));
  else for (const slice of slices(items, size)) await read(slice);
}
