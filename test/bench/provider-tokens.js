// Id pages with an identity provider's token on every request, beside the same pages with none.
import { startProvider } from '../harness/provider.js';
import { seededRandom } from '../harness/random.js';
import { startSkeinNginx } from './rig/nginx.js';
import { loadLists, randomPages, WORKLOADS } from './rig/page-loads.js';
import { printReport, progress, whole } from './rig/report.js';
import { withStack } from './rig/session.js';
import { CONNECTIONS, needProgram } from './rig/wrk.js';
import { HEADINGS, measure, TOKENS } from './tokens.js';

const [SHORTEST, LONGEST] = [700, 2000];
/** A token costs the same on any page, and shows most on the smallest. */
const [SMALLEST] = WORKLOADS;

/** Of lengths spread evenly over what providers issue. */
async function mintTokens(provider, key, random) {
  const mint = (user, groups) => provider.token(user, { key, claims: { groups } });
  const bare = (await mint(random.id(), '')).length;
  const padding = () => 'g'.repeat(((random.between(SHORTEST, LONGEST) - bare) * 3) / 4);
  return Promise.all(Array.from({ length: TOKENS }, () => mint(random.id(), padding())));
}

async function measureAll(session, provider, turns) {
  const { stack } = session;
  const random = seededRandom('provider-tokens');
  const lists = await loadLists(stack, random);
  const skein = await startSkeinNginx(session);
  const pages = randomPages(random, lists, SMALLEST);
  const rows = [];
  for (const key of provider.keys) {
    const tokens = await mintTokens(provider, key, random);
    progress(`${key.alg}, pages of ${whole(SMALLEST.count)}`);
    const measured = await measure(stack, skein, { ...SMALLEST, pages, tokens }, turns);
    rows.push(...measured.map((row) => [key.alg, ...row]));
  }
  return rows;
}

export async function run({ rounds = 5, seconds = 1 } = {}) {
  needProgram('wrk');
  let stopProvider;
  const provider = await startProvider({ teardown: (stop) => (stopProvider = stop) });
  const rows = await withStack((session) => measureAll(session, provider, { rounds, seconds }), {
    set: provider.settings,
  }).finally(stopProvider);
  printReport({
    title: "A provider's tokens",
    headings: ['algorithm', ...HEADINGS],
    rows,
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections.`,
  });
}
