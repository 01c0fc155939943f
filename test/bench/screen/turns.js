import { basename } from 'node:path';
import { whole } from '../rig/report.js';
import { CONNECTIONS, drive } from '../rig/wrk.js';

/** `drive`, which also counts the `pages` read and, for the module, those `handedOver`. */
export async function driveCounting(server, file, { seconds, mingled }) {
  const before = server.handedOver?.();
  const turn = await drive(server, file, { seconds, mingled });
  const pages = turn.requests - (mingled ? Math.floor(turn.requests / mingled.every) : 0);
  return { ...turn, pages, handedOver: server.handedOver?.() - before };
}

export const total = ({ turns }, key) => turns.reduce((sum, turn) => sum + turn[key], 0);

/** Over all the turns of a result of `interleave`. Empty for a server without the module. */
export function moduleShare(result) {
  const share = 1 - total(result, 'handedOver') / total(result, 'pages');
  return Number.isNaN(share) ? '' : `${(100 * share).toFixed(2)}%`;
}

export const turnsNote = ({ rounds, seconds, readers, file }) =>
  `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections, ` +
  `${whole(readers)} readers of ${file ? basename(file) : 'the generated graph'}.`;
