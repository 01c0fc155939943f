// The thread that parses and loads a file, which leaves the service's event loop free.
import { once } from 'node:events';
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { TempFile } from '../../base/jobs/temp-file.js';
import type { Settings } from '../../base/settings/schema.js';
import { SqlPool } from '../../store/sql/pool.js';
import { importFile } from './import-file.js';
import type { ImportOptions } from './options.js';
import type { Progress, Result } from './report.js';
import { isSnapshot } from './snapshot/read.js';

export interface WorkerInput {
  fd: number;
  options: ImportOptions;
  mysql: Settings['mysql'];
  pullAbove: number;
  reactions: readonly string[];
}

/** `committed` is answered, with any message, when the next chunk may start. */
export type WorkerMessage = { progress: Progress } | { committed: number } | { summary: Result };

const port = parentPort as MessagePort;
const send = (message: WorkerMessage) => port.postMessage(message);
const { fd, options, mysql, ...settings } = workerData as WorkerInput;
const file = () => new TempFile(fd).chunks();
const pool = new SqlPool(mysql, {
  connections: 1,
  isolation: (await isSnapshot(file)) ? 'SERIALIZABLE' : 'READ COMMITTED',
  timeoutMs: 120_000,
});
const destination = { pool, ...settings };

try {
  const summary = await importFile(file, options, destination, {
    progress: (progress) => send({ progress }),
    async committed(seq) {
      send({ committed: seq });
      await once(port, 'message');
    },
  });
  send({ summary });
} finally {
  await pool.close();
}
