// A restore's copies of the live tables, which nobody else reads until one statement swaps them in.
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import { hasOneRow, IN_SNAPSHOT } from '../../export/tables.js';
import {
  alter,
  clearEnded,
  drawRun,
  endRun,
  handOver,
  hasProgress,
  listAlive,
  listAllGates,
  PROGRESS,
} from './runs.js';

/**
 * Texts never change, and a write may be counting on one that is there, so they are added in place.
 * A site keeps its own row, and leaps when it sees the new history.
 */
const NOT_STAGED = ['text_ids', 'site_state'];
const SNAPSHOT_TABLES = [...IN_SNAPSHOT.keys()].filter((table) => !NOT_STAGED.includes(table));

const OF_ONE_ROW = [...SNAPSHOT_TABLES.filter(hasOneRow), 'change_feed_start'];
const GATED = [...SNAPSHOT_TABLES.filter((table) => !hasOneRow(table)), 'holders'];
const STAGED = [...GATED, ...OF_ONE_ROW];
const TABLE_NAMES = new RegExp(`(FROM|JOIN|INTO|UPDATE) (${STAGED.join('|')})\\b`, 'g');

const lostCommits = () => new Error('the database has lost its latest commits');

/** How far a restore has come: a step, and a place in it. */
export interface Progress {
  step: number;
  place: bigint;
}

export class Staging {
  private readonly run = drawRun();
  private stored: Progress = { step: 0, place: 0n };

  constructor(
    private readonly pool: SqlPool,
    private readonly mustBeEmpty: (sql: Sql) => Promise<void>,
  ) {}

  get progress(): Progress {
    return this.stored;
  }

  /** Undefined for a table that has no copy. */
  copyOf = (table: string): string | undefined =>
    STAGED.includes(table) ? `${this.run}_${table}` : undefined;

  /** Turns statements on the live tables to the copies. Their text must hold nothing that a user wrote. */
  redirect(sql: Sql): Sql {
    const turned = (statement: string) => statement.replace(TABLE_NAMES, `$1 ${this.run}_$2`);
    return {
      rows: (statement, values) => sql.rows(turned(statement), values),
      run: (statement, values) => sql.run(turned(statement), values),
    };
  }

  /** Ends every other run, goes on from one of the same `content`, and closes the live tables to writes. */
  async open(content: string): Promise<void> {
    const { pool, run } = this;
    const isResumed = await this.inherit(content);
    if (!isResumed) {
      await pool.run(
        `CREATE TABLE ${run}_${PROGRESS} (id TINYINT NOT NULL PRIMARY KEY, content VARBINARY(80) NOT NULL, ` +
          'step INT NOT NULL, place BIGINT NOT NULL, beat_ms BIGINT NOT NULL) ENGINE = InnoDB',
      );
    }
    await this.mustBeEmpty(pool);
    // Only now that this one is alive, so that of two which start together at most one stays.
    for (const other of await listAlive(pool)) if (other !== run) await endRun(pool, other);
    if (!isResumed) await this.makeCopies(content);
    const [[step, place = '0'] = []] = await pool.rows<[number, string]>(
      `SELECT step, place FROM ${run}_${PROGRESS}`,
    );
    this.stored = { step: Number(step), place: BigInt(place) };
    for (const table of GATED) {
      const gate = `ALTER TABLE ${table} ADD COLUMN ${run} TINYINT NOT NULL`;
      await alter(pool, gate, (sql) => this.save(sql));
    }
    // Only now, so that no write slips in between an earlier run's gates and these.
    if (isResumed) await clearEnded(pool);
    await this.mustBeEmpty(pool);
  }

  /** One transaction, which also stores the progress that `work` gives. */
  async advance(work: (sql: Sql) => Promise<Progress>): Promise<void> {
    this.stored = await this.pool.transaction(async (sql) => {
      const next = await work(sql);
      await this.save(sql, next);
      return next;
    });
  }

  /** Shows that the run is not abandoned. */
  beat(): Promise<void> {
    return this.save(this.pool);
  }

  /** `finish` has the last word on the tables of one row, whose copies are then as the live ones. */
  async swap(finish: (sql: Sql) => Promise<void>): Promise<void> {
    const { run } = this;
    const renames = [
      `${run}_${PROGRESS} TO ${run}_old_${PROGRESS}`,
      ...STAGED.map((table) => `${table} TO ${run}_old_${table}, ${run}_${table} TO ${table}`),
    ];
    await alter(this.pool, `RENAME TABLE ${renames.join()}`, async (sql) => {
      await this.save(sql);
      // A server that was promoted meanwhile may lack the gates, and have taken a write.
      const gates = (await listAllGates(sql)).filter((gate) => gate.run === run);
      if (gates.length < GATED.length) throw lostCommits();
      await this.mustBeEmpty(sql);
      for (const table of OF_ONE_ROW) {
        await sql.run(`REPLACE INTO ${run}_${table} SELECT * FROM ${table}`);
      }
      await finish(sql);
    });
  }

  /** Opens the live tables. With `keep`, a later run may go on from what is loaded and not swapped in. */
  async close({ keep }: { keep: boolean }): Promise<void> {
    await (keep ? handOver(this.pool, this.run, drawRun()) : endRun(this.pool, this.run));
    await clearEnded(this.pool);
  }

  private async makeCopies(content: string): Promise<void> {
    const { pool, run } = this;
    await clearEnded(pool);
    for (const table of STAGED) await pool.run(`CREATE TABLE ${run}_${table} LIKE ${table}`);
    // A run that has just been ended may still have added one.
    for (const gate of await listAllGates(pool)) {
      if (gate.table.startsWith(run))
        await alter(pool, `ALTER TABLE ${gate.table} DROP COLUMN ${gate.run}`);
    }
    await pool.run(`INSERT INTO ${run}_${PROGRESS} VALUES (1, ?, 0, 0, ?)`, [content, Date.now()]);
  }

  private async inherit(content: string): Promise<boolean> {
    for (const other of await listAlive(this.pool)) {
      const isSame = await hasProgress(this.pool, other, `content = '${content}'`);
      if (isSame && (await handOver(this.pool, other, this.run))) return true;
    }
    return false;
  }

  private async save(sql: Sql, { step, place } = this.stored): Promise<void> {
    const { affectedRows } = await sql.run(
      `UPDATE ${this.run}_${PROGRESS} SET step = ${step}, place = ${place}, beat_ms = ${Date.now()} ` +
        `WHERE id = 1 AND step = ${this.stored.step} AND place = ${this.stored.place}`,
    );
    if (affectedRows === 0) throw lostCommits();
  }
}
