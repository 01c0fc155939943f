import { on } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import type { Trust } from '../../store/cache/trust.js';
import type { Settler } from '../../store/log/settler.js';
import { ApiError, messageOf } from '../../base/errors.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import type { JobControl } from '../../base/jobs/jobs.js';
import type { TempFile } from '../../base/jobs/temp-file.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Privacy } from '../../social/graph/privacy.js';
import { isFollows, nameOf } from '../export/data-kind.js';
import { InputError } from './input-error.js';
import type { ImportOptions } from './options.js';
import { foundAllThere, NOTHING_WRITTEN, RUN_AGAIN, type Progress, type Result } from './report.js';
import type { RunningImports } from './running.js';
import { Threads } from './threads.js';
import { isSnapshot } from './snapshot/read.js';
import type { WorkerInput, WorkerMessage } from './worker.js';

/** The main thread settles each chunk, and by default its heap may quadruple between collections. */
const limitHeapGrowth = (on: boolean) =>
  setFlagsFromString(`--heap-growing-percent=${on ? 30 : 0}`);

function explain(error: unknown, progress: Progress): Error {
  const cause = messageOf(error).replace(/\.$/, '');
  if (progress.phase === 'loading') return new Error(`${cause}. ${RUN_AGAIN}`, { cause: error });
  const message = `${cause}. ${NOTHING_WRITTEN}`;
  return error instanceof InputError
    ? new ApiError(400, 44, message)
    : new Error(message, { cause: error });
}

/** Runs imports one at a time, which bounds memory and keeps two files from interleaving. */
export class Importer {
  private last: Promise<unknown> = Promise.resolve();
  private readonly threads = new Threads();

  constructor(
    private readonly settings: Settings,
    private readonly settler: Pick<Settler, 'settleThrough' | 'settleAll'>,
    private readonly queue: Pick<Queue, 'whenDelivered'>,
    private readonly trust: Trust,
    private readonly privacy: Pick<Privacy, 'followAll'>,
    private readonly running: RunningImports,
  ) {}

  /** Resolves once all is readable. Closes the file. */
  run(file: TempFile, options: ImportOptions, job: JobControl): Promise<Result> {
    let progress: Progress = { phase: 'waiting' };
    const report = (now: Progress) => job.report((progress = now));
    report(progress);
    const { mysql, timeline, reactions } = this.settings;
    const rules = { pullAbove: timeline.pullAbove, reactions: reactions.kinds };
    const input = { fd: file.fd, options, mysql, ...rules };
    const work = () => this.work(input, report, job.signal);
    const mayHaveWritten = (done?: Result) =>
      progress.phase === 'loading' && !(done && foundAllThere(done));
    const result = this.last
      .then(async () =>
        // A snapshot is no change: it starts the change feed afresh.
        (await isSnapshot(() => file.chunks()))
          ? work()
          : this.running.during(nameOf(options.kind), work, mayHaveWritten, job.signal),
      )
      .catch((error: unknown) => {
        throw explain(job.signal.aborted ? job.signal.reason : error, progress);
      })
      .finally(() => file.close());
    this.last = result.catch(() => undefined);
    return result;
  }

  private async work(
    workerData: WorkerInput,
    report: (progress: Progress) => void,
    signal: AbortSignal,
  ): Promise<Result> {
    signal.throwIfAborted();
    report({ phase: 'checking', rows: 0 });
    limitHeapGrowth(true);
    const worker = this.threads.take();
    let hasEnded = false;
    try {
      worker.postMessage(workerData);
      for await (const event of on(worker, 'message', { signal, close: ['exit'] })) {
        const [message] = event as [WorkerMessage];
        hasEnded = 'refusal' in message || 'summary' in message;
        if ('refusal' in message) throw new InputError(message.refusal);
        if ('summary' in message) {
          if (isFollows(workerData.options.kind)) await this.awaitSwap(signal);
          if (workerData.options.kind === 'users') await this.privacy.followAll();
          return message.summary;
        }
        if ('progress' in message) {
          report(message.progress);
        } else {
          // The next chunk loads while this one settles, and no more: other writes wait for the
          // log to be settled up to their own entry.
          worker.postMessage('next');
          await this.settler.settleThrough(message.committed, signal);
          if (workerData.options.kind === 'posts') {
            await this.queue.whenDelivered(message.committed, signal);
          }
        }
      }
      throw new Error('the import thread ended early');
    } finally {
      limitHeapGrowth(false);
      await this.threads.release(worker, hasEnded);
    }
  }

  /** A snapshot, or first follows, make the site leap to new cache generations, of which every reader must have heard. */
  private async awaitSwap(signal: AbortSignal): Promise<void> {
    await this.settler.settleAll(signal);
    await this.trust.outlastEarlierViews(await this.trust.refresh());
  }
}
