// Id pages with a user's token on every request, beside the same pages with none.
// Then again once every list's owner has blocked somebody, so that the module must know the viewer.
import { equal } from 'node:assert/strict';
import { mintToken } from '../harness/http.js';
import { act } from '../harness/posts.js';
import { seededRandom } from '../harness/random.js';
import { startSkeinNginx } from './rig/nginx.js';
import { loadLists, randomPages, referenceBodies, WORKLOADS } from './rig/page-loads.js';
import { compareBodies, driveReads, warmReads } from './rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { CONNECTIONS, needProgram, saveRequests } from './rig/wrk.js';

export const TOKENS = 10_000;
export const HEADINGS = ['ids', 'tokens', ...loadHeadings('pages'), 'rate / none', 'CPU / none'];

export async function measure(stack, skein, { count, pages, tokens }, { rounds, seconds }) {
  const distinct = await referenceBodies(stack, pages, count);
  const bodies = tokens.map((_, at) => distinct[at % pages.length]);
  const bare = tokens.map((_, at) => pages[at % pages.length]);
  const signed = bare.map(({ path }, at) => ({
    path,
    headers: { authorization: `Bearer ${tokens[at]}` },
  }));
  await compareBodies(skein, pages, distinct);
  await warmReads(skein, signed);
  await compareBodies(skein, signed, bodies);
  const refused = await skein.http.get(pages[0].path, { token: mintToken('another secret', 1) });
  equal(refused.status, 401, 'tokens are not being checked');

  const loads = [
    { name: 'none', file: saveRequests(bare) },
    { name: whole(TOKENS), file: saveRequests(signed) },
  ];
  const results = await interleave(loads, rounds, ({ file }) =>
    driveReads(skein, file, bodies, { seconds }),
  );
  return results.map((result) => [
    whole(count),
    result.name,
    ...loadCells(result),
    ratio(result.rate, results[0].rate),
    ratio(result.cpuUs, results[0].cpuUs),
  ]);
}

export async function run({ rounds = 5, seconds = 1 } = {}) {
  needProgram('wrk');
  const random = seededRandom('tokens');
  const rows = [];
  await withStack(async (session) => {
    const { stack } = session;
    const lists = await loadLists(stack, random);
    const skein = await startSkeinNginx(session);
    const tokens = Array.from({ length: TOKENS }, () => stack.token(random.id()));
    for (const blocking of ['no', 'yes']) {
      for (const { count, urls } of WORKLOADS) {
        progress(`pages of ${whole(count)}`);
        const pages = randomPages(random, lists, { count, urls });
        const measured = await measure(stack, skein, { count, pages, tokens }, { rounds, seconds });
        rows.push(...measured.map((row) => [blocking, ...row]));
      }
      for (const { owner } of lists) await act(stack, owner, 'blocks/create', { user_id: 1 });
    }
  });
  printReport({
    title: 'Tokens',
    headings: ['owner blocks', ...HEADINGS],
    rows,
    note: `Medians of ${rounds} turns of ${seconds} s, ${CONNECTIONS} connections.`,
  });
}
