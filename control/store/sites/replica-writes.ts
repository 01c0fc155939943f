import { setTimeout as sleep } from 'node:timers/promises';
import { joinable } from '../../base/concurrency/coalescer.js';
import { ApiError, unavailable } from '../../base/errors.js';
import type { Trust } from '../cache/trust.js';
import type { Replication } from '../log/settler.js';
import type { Replica } from './replica.js';

/** While writers wait, the replica is asked this often: at first, and at least. */
const LOOK_MS = { first: 2, longest: 20 };

/** "The database is unavailable" alone would send an operator to this site's own server. */
function blamePrimary(error: unknown): never {
  if (!(error instanceof ApiError) || error.status !== 503) throw error;
  const message = `This site's write failed at the primary, and its outcome is unknown. ${error.message}`;
  throw unavailable(message, error.cause);
}

/** A write at a replica site: committed on the primary, and answered once it has come back. */
export class ReplicaWrites implements Replication {
  constructor(
    private readonly replica: Replica,
    private readonly trust: Trust,
    private readonly writeWaitMs: number,
  ) {}

  async guard<T>(commit: () => Promise<T>): Promise<T> {
    this.replica.checkWritable();
    return this.replica.watchdog.guard(() => commit().catch(blamePrimary));
  }

  arrival(seq: number, patience?: AbortSignal): Promise<void> {
    const late =
      'The write is stored, but not yet visible at this site: its replica did not get it';
    return this.reach(seq, late, patience);
  }

  async arrivalOfAll(patience?: AbortSignal): Promise<number> {
    const head = await this.replica.readPrimaryHead();
    // The caller may have written nothing, and must not be told that it has.
    await this.reach(head, "This site's replica did not catch up with the primary", patience);
    return head;
  }

  private async reach(seq: number, late: string, patience?: AbortSignal): Promise<void> {
    const start = performance.now();
    const { writeWaitMs } = this;
    while (!this.replica.has(seq)) {
      const waitedMs = performance.now() - start;
      patience?.throwIfAborted();
      if (!patience && waitedMs >= writeWaitMs) {
        throw unavailable(`${late} within site.writeWaitMs (${writeWaitMs} ms).`);
      }
      await this.look(waitedMs);
    }
  }

  private readonly look = joinable(async (waitedMs: number) => {
    await sleep(Math.min(LOOK_MS.first + waitedMs / 10, LOOK_MS.longest));
    // The write is stored whatever the replica's trouble, and the writer is to be told that.
    await this.trust.refresh().catch(() => undefined);
  });
}
