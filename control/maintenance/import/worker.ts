// The thread that parses and loads files, one after another, which leaves the service's event loop free.
import { on } from 'node:events';
import { parentPort, type MessagePort } from 'node:worker_threads';
import { TempFile } from '../../base/jobs/temp-file.js';
import type { Settings } from '../../base/settings/schema.js';
import { SqlPool } from '../../store/sql/pool.js';
import { importFile } from './import-file.js';
import { InputError } from './input-error.js';
import type { ImportOptions } from './options.js';
import type { Progress, Result } from './report.js';

export interface WorkerInput {
  fd: number;
  options: ImportOptions;
  mysql: Settings['mysql'];
  pullAbove: number;
  reactions: readonly string[];
}

/** `committed` is answered, with any message, when the next chunk may start. */
export type WorkerMessage =
  { progress: Progress } | { committed: number } | { summary: Result } | { refusal: string };

const port = parentPort as MessagePort;
const send = (message: WorkerMessage) => port.postMessage(message);
const messages = on(port, 'message');
const receive = async () => ((await messages.next()).value as unknown[])[0];

/** Any failure but a refusal of the file, with nothing under way, ends the thread. */
async function run({ fd, options, mysql, ...settings }: WorkerInput): Promise<WorkerMessage> {
  const file = () => new TempFile(fd).chunks();
  const state: { pool?: SqlPool; phase?: Progress['phase'] } = {};
  try {
    state.pool = new SqlPool(mysql, {
      connections: 1,
      isolation: 'READ COMMITTED',
      timeoutMs: 120_000,
    });
    const destination = { pool: state.pool, ...settings };
    const summary = await importFile(file, options, destination, {
      progress(progress) {
        state.phase = progress.phase;
        send({ progress });
      },
      async committed(seq) {
        send({ committed: seq });
        await receive();
      },
    });
    return { summary };
  } catch (error) {
    if (error instanceof InputError && state.phase !== 'loading') return { refusal: error.message };
    throw error;
  } finally {
    state.pool?.close().catch(() => undefined);
  }
}

for (;;) send(await run((await receive()) as WorkerInput));
