import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { View } from '../../store/cache/view.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Place } from './progress.js';

const BEAT_MS = 400;
/** A worker that has not beaten for this long is replaced. */
const SILENCE_MS = 2000;
/** While there is work, the place is saved this often. */
const SAVE_MS = 25;

/**
 * One worker at a time delivers for a site, and the others stand by. This only saves effort:
 * delivering twice is harmless, so nothing depends on a replaced worker having stopped.
 */
export class Shift {
  private readonly name: string;
  private saved: Place | undefined;
  private savedAt = 0;
  private other = { beats: -1, since: 0 };

  constructor(
    private readonly sql: Sql,
    private readonly table: string,
  ) {
    this.name = `${hostname().slice(0, 40)}:${process.pid}:${randomUUID().slice(0, 8)}`;
  }

  /** Takes over if nobody is at work, and gives the place to go on from. */
  async begin({ era, queue: { worker, beats } }: View): Promise<Place | undefined> {
    if (beats !== this.other.beats) this.other = { beats, since: performance.now() };
    const taken = worker !== undefined && worker !== this.name;
    if (taken && performance.now() - this.other.since < SILENCE_MS) return undefined;

    // A leap ends the shift. Work of the era before would count the place in other log numbers.
    const { affectedRows } = await this.sql.run(
      `UPDATE ${this.table} SET worker = ?, worker_beats = worker_beats + 1 ` +
        'WHERE id = 1 AND worker_beats = ? AND era = ?',
      [this.name, beats, era],
    );
    if (affectedRows === 0) return undefined;
    const [[seq, events, watermark] = ['0', '0', '0']] = await this.sql.rows<
      [string, string, string]
    >(`SELECT delivered_seq, delivered_events, watermark FROM ${this.table} WHERE id = 1`);
    this.saved = { seq: Number(seq), events: Number(events), watermark: BigInt(watermark) };
    return this.saved;
  }

  /** Saves the place when that is due. False if the shift is over. */
  async keep(place: Place, idle: boolean, error?: string): Promise<boolean> {
    const elapsed = performance.now() - this.savedAt;
    const moved = place.events !== this.saved?.events;
    if (elapsed < (moved ? (idle ? 0 : SAVE_MS) : BEAT_MS)) return true;

    // The stored place differs from the saved one if the database was restored.
    const { affectedRows } = await this.sql.run(
      `UPDATE ${this.table} SET delivered_seq = ?, delivered_events = ?, watermark = ${place.watermark}, ` +
        'worker_beats = worker_beats + 1, worker_error = ? ' +
        'WHERE id = 1 AND worker = ? AND delivered_seq = ?',
      [place.seq, place.events, error?.slice(0, 1000), this.name, this.saved?.seq],
    );
    this.saved = place;
    this.savedAt = performance.now();
    return affectedRows > 0;
  }

  async end(): Promise<void> {
    await this.sql.run(`UPDATE ${this.table} SET worker = NULL WHERE id = 1 AND worker = ?`, [
      this.name,
    ]);
  }
}
