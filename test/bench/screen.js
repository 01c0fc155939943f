// What an app shows: home pages of whole posts, alone and beside writes, and its polls.
import { needLuaNginx } from './peers/lua-redis.js';
import { startSkeinNginx } from './rig/nginx.js';
import { compareBodies } from './rig/reads.js';
import { withStack } from './rig/session.js';
import { needProgram } from './rig/wrk.js';
import { loadScreen, READERS } from './screen/load.js';
import { reportMixed, writesOn } from './screen/mixed.js';
import { preparePolls, reportPolls } from './screen/polls.js';
import { reportWarm, startPeers, startSmallCache } from './screen/warm.js';

/** In this order, since the later ones change the pages that the peers are given. */
const PARTS = {
  async warm(session, screen, skein, options) {
    const small = await startSmallCache(session, screen);
    await compareBodies(small, screen.requests, screen.bodies);
    const peers = await startPeers(session, screen);
    await reportWarm(screen, { skeins: [skein, small, screen.service], peers }, options);
  },
  mixed: ({ stack }, screen, skein, options) =>
    reportMixed(stack, screen, { skein, nextWrite: writesOn(stack, screen) }, options),
  polls: async (session, screen, skein, options) =>
    reportPolls(session, await preparePolls(session.stack, screen, skein), skein, options),
};

function chosenParts(only) {
  const names = Object.keys(PARTS);
  const chosen = only?.split(',') ?? names;
  const unknown = chosen.find((name) => !names.includes(name));
  if (unknown === undefined) return names.filter((name) => chosen.includes(name));
  throw new Error(`screen has no part "${unknown}": choose from ${names.join(', ')}`);
}

export async function run({ rounds = 5, seconds = 2, readers = READERS, only, file, plot } = {}) {
  const parts = chosenParts(only);
  needProgram('wrk');
  if (parts.includes('warm')) {
    needProgram('redis-server');
    needLuaNginx();
  }
  const options = { rounds, seconds, readers, file, plot };
  await withStack(async (session) => {
    const screen = await loadScreen(session.stack, options);
    const skein = await startSkeinNginx(session);
    await compareBodies(skein, screen.requests, screen.bodies);
    for (const name of parts) await PARTS[name](session, screen, skein, options);
  });
}
