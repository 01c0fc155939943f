// Copies of live tables, which nobody else reads until one statement swaps them in.
import { drawHistory } from '../../../store/cache/history.js';
import { readSchemaVersion, SCHEMA_VERSION } from '../../../store/sql/migrations/migrate.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import {
  alter,
  clearEnded,
  drawRun,
  endRun,
  FIRST_FOLLOWS,
  handOver,
  hasProgress,
  listAlive,
  listAllGates,
  PROGRESS,
} from './runs.js';

/** Which tables a run replaces, and while it may. */
export interface Plan {
  /** Their copies start empty. */
  filled: readonly string[];
  /** They are copied just before the swap. `log_head` must be one. */
  ofOneRow: readonly string[];
  /** Every write that the swap would lose must add a row to one of these. */
  gated: readonly string[];
  /** Throws if the live tables have anything that the swap would lose. */
  mustBeUntouched(sql: Sql): Promise<void>;
}

const lostCommits = () => new Error('the database has lost its latest commits');

/** How far a run has come: a step, and a place in it. The step is -1 until it has its copies. */
export interface Progress {
  step: number;
  place: bigint;
}

export class Staging {
  private readonly run = drawRun();
  private readonly staged: readonly string[];
  private stored: Progress = { step: -1, place: 0n };
  private isResumed = false;

  constructor(
    private readonly pool: SqlPool,
    private readonly plan: Plan,
  ) {
    this.staged = [...plan.filled, ...plan.ofOneRow];
  }

  get progress(): Progress {
    return this.stored;
  }

  /** Undefined for a table that has no copy. */
  copyOf = (table: string): string | undefined =>
    this.staged.includes(table) ? `${this.run}_${table}` : undefined;

  /** Turns statements on the live tables to the copies. Their text must hold nothing that a user wrote. */
  redirect(sql: Sql): Sql {
    const names = new RegExp(`(FROM|JOIN|INTO|TABLE|UPDATE) (${this.staged.join('|')})\\b`, 'g');
    const turned = (statement: string) => statement.replace(names, `$1 ${this.run}_$2`);
    return {
      rows: (statement, values) => sql.rows(turned(statement), values),
      run: (statement, values, file) => sql.run(turned(statement), values, file),
    };
  }

  /** Ends every other run, and goes on from one of the same `content`. */
  async open(content: string): Promise<void> {
    const { pool, run } = this;
    // Fails for a user who may not drop tables, and so could never open the gates again.
    await endRun(pool, run);
    this.isResumed = content !== FIRST_FOLLOWS && (await this.inherit(content));
    if (!this.isResumed) {
      await pool.run(
        `CREATE TABLE ${run}_${PROGRESS} (id TINYINT NOT NULL PRIMARY KEY, content VARBINARY(80) NOT NULL, ` +
          'step INT NOT NULL, place BIGINT NOT NULL, beat_ms BIGINT NOT NULL) ENGINE = InnoDB',
      );
      await pool.run(`INSERT INTO ${run}_${PROGRESS} VALUES (1, ?, -1, 0, ?)`, [
        content,
        Date.now(),
      ]);
    }
    await this.plan.mustBeUntouched(pool);
    // Only now that this one is alive, so that of two which start together at most one stays.
    for (const other of await listAlive(pool)) if (other !== run) await endRun(pool, other);
    if (!this.isResumed) await this.makeCopies();
    const [[step, place = '0'] = []] = await pool.rows<[number, string]>(
      `SELECT step, place FROM ${run}_${PROGRESS}`,
    );
    this.stored = { step: Number(step), place: BigInt(place) };
  }

  /** Closes the live tables to writes. The swap needs it. */
  async closeGates(): Promise<void> {
    const { pool, run, plan } = this;
    for (const table of plan.gated) {
      const gate = `ALTER TABLE ${table} ADD COLUMN ${run} TINYINT NOT NULL`;
      await alter(pool, gate, (sql) => this.save(sql));
    }
    // Only now, so that no write slips in between an earlier run's gates and these.
    if (this.isResumed) await clearEnded(pool);
    await plan.mustBeUntouched(pool);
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

  /**
   * `finish` may change the tables of one row, whose copies are then as the live ones. The log gets a
   * new history, which makes every site leap, and so drop the empty lists that it has cached.
   */
  async swap(finish?: (sql: Sql) => Promise<void>): Promise<void> {
    const { run, plan } = this;
    const renames = [
      `${run}_${PROGRESS} TO ${run}_old_${PROGRESS}`,
      ...this.staged.map((table) => `${table} TO ${run}_old_${table}, ${run}_${table} TO ${table}`),
    ];
    await alter(this.pool, `RENAME TABLE ${renames.join()}`, async (sql) => {
      await this.save(sql);
      // A server that was promoted meanwhile may lack the gates, and have taken a write.
      const gates = (await listAllGates(sql)).filter((gate) => gate.run === run);
      if (gates.length < plan.gated.length) throw lostCommits();
      await plan.mustBeUntouched(sql);
      if ((await readSchemaVersion(sql)) !== SCHEMA_VERSION) {
        throw new Error('a newer Skein has migrated the database meanwhile');
      }
      for (const table of plan.ofOneRow) {
        await sql.run(`REPLACE INTO ${run}_${table} SELECT * FROM ${table}`);
      }
      await finish?.(sql);
      const copies = this.redirect(sql);
      const [[history = ''] = []] = await copies.rows<[string]>('SELECT history FROM log_head');
      await drawHistory(copies, history);
    });
  }

  /** Opens the live tables. With `keep`, a later run may go on from what is loaded and not swapped in. */
  async close({ keep }: { keep: boolean }): Promise<void> {
    await (keep ? handOver(this.pool, this.run, drawRun()) : endRun(this.pool, this.run));
    await clearEnded(this.pool);
  }

  private async makeCopies(): Promise<void> {
    const { pool, run } = this;
    await clearEnded(pool);
    for (const table of this.staged) await pool.run(`CREATE TABLE ${run}_${table} LIKE ${table}`);
    // A run that has just been ended may still have added one.
    for (const gate of await listAllGates(pool)) {
      if (gate.table.startsWith(run))
        await alter(pool, `ALTER TABLE ${gate.table} DROP COLUMN ${gate.run}`);
    }
    await this.save(pool, { step: 0, place: 0n });
  }

  private async inherit(content: string): Promise<boolean> {
    for (const other of await listAlive(this.pool)) {
      const isSame = await hasProgress(this.pool, other, `content = '${content}' AND step >= 0`);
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
