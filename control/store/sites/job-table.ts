import { FINISHED_JOBS_KEPT, type Job, type JobStore } from '../../base/jobs/jobs.js';
import type { Sql } from '../sql/pool.js';
import type { Watchdog } from '../sql/watchdog.js';

/** A running job is saved every second. */
const SILENCE_SECONDS = 6;
const SILENT = `seen < UTC_TIMESTAMP(3) - INTERVAL ${SILENCE_SECONDS} SECOND`;
const ABANDONED =
  'Its process has stopped, or cannot reach the database. It is safe to start again.';

/** The jobs of all the site's processes. */
export class JobTable implements JobStore {
  constructor(
    private readonly sql: Sql,
    private readonly table: string,
    private readonly watchdog: Watchdog,
  ) {}

  async save(jobs: readonly Job[]): Promise<void> {
    const rows = jobs.map(() => '(?, ?, UTC_TIMESTAMP(3), ?)');
    // A statement that timed out may still arrive, and must not undo a job's end.
    await this.sql.run(
      `INSERT INTO ${this.table} (id, running, seen, body) VALUES ${rows.join()} ` +
        'ON DUPLICATE KEY UPDATE body = IF(running, VALUES(body), body), seen = VALUES(seen), ' +
        'running = running AND VALUES(running)',
      jobs.flatMap((job) => [job.id, job.state === 'running', JSON.stringify(job)]),
    );
    if (jobs.some(({ state }) => state !== 'running')) await this.prune();
  }

  async read(id?: string): Promise<Job[]> {
    const rows = await this.sql.rows<[Buffer, unknown]>(
      `SELECT body, running AND ${SILENT} FROM ${this.table} WHERE ${id === undefined ? 'TRUE' : 'id = ?'}`,
      [id],
    );
    // Nobody could save while the database was away.
    const mayJudge = this.watchdog.steadyMs > SILENCE_SECONDS * 1000;
    return rows.map(([body, isSilent]) => {
      const job = JSON.parse(body.toString()) as Job;
      return mayJudge && Number(isSilent) ? { ...job, state: 'failed', error: ABANDONED } : job;
    });
  }

  private async prune(): Promise<void> {
    const old = await this.sql.rows<[Buffer]>(
      `SELECT id FROM ${this.table} WHERE NOT running OR ${SILENT} ` +
        `ORDER BY seen DESC LIMIT ${FINISHED_JOBS_KEPT}, 1000`,
    );
    if (old.length > 0)
      await this.sql.run(`DELETE FROM ${this.table} WHERE id IN (?)`, [old.flat()]);
  }
}
