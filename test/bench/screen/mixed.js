// Home pages while one request in a hundred changes what they show.
import { drained } from '../../harness/posts.js';
import { seededRandom } from '../../harness/random.js';
import { compareBodies, readBodies } from '../rig/reads.js';
import { loadCells, loadHeadings, printReport, progress, ratio, whole } from '../rig/report.js';
import { interleave } from '../rig/rounds.js';
import { saveRequests } from '../rig/wrk.js';
import { textOf } from './content.js';
import { driveCounting, moduleShare, total, turnsNote } from './turns.js';

const EVERY = 100;
/** More than a turn can use. */
const WRITES_A_SECOND = 1500;
const COMPARED = 1000;

/** Gives the function that draws the next write: a post, a like and a follow in turn. */
export function writesOn(stack, { readers, bodies }) {
  const random = seededRandom('screen writes');
  const shown = bodies.map((body) =>
    JSON.parse(body).map(({ retweeted_status: original, ...status }) => {
      const { id_str: id, favorited } = original ?? status;
      return { id, favorited, author: status.user.id_str };
    }),
  );
  const authors = shown.flat().map(({ author }) => author);
  const request = (user, route, form) => ({
    user,
    route,
    method: 'POST',
    path: `/1.1/${route}.json`,
    headers: {
      authorization: `Bearer ${stack.token(user)}`,
      'content-type': 'application/x-www-form-urlencoded',
    },
    body: new URLSearchParams(form).toString(),
  });

  const post = () =>
    request(random.pick(authors), 'statuses/update', { status: textOf(random, authors) });
  function like() {
    const at = random.below(readers.length);
    const { id, favorited } = random.pick(shown[at]);
    return favorited ? like() : request(readers[at].id, 'favorites/create', { id });
  }
  function follow() {
    const [{ id }, user_id] = [random.pick(readers), random.pick(authors)];
    return id === user_id ? follow() : request(id, 'friendships/create', { user_id });
  }
  let drawn = 0;
  return () => [post, like, follow][drawn++ % 3]();
}

export async function compareWithService(skein, service, requests) {
  await compareBodies(skein, requests, await readBodies(service, requests));
}

export async function reportMixed(stack, screen, { skein, nextWrite }, options) {
  progress('pages beside writes');
  const { file, requests, service } = screen;
  const [alone] = await interleave([skein], options.rounds, () =>
    driveCounting(skein, file, options),
  );

  /** Readers who have followed somebody since their last miss. */
  const followed = new Set();
  async function turn(writes) {
    const before = skein.handedOver();
    const mingled = { file: saveRequests(writes), every: EVERY };
    const measured = await driveCounting(skein, file, { ...options, mingled });
    for (const { route, user } of writes.slice(0, Math.ceil(measured.requests / EVERY))) {
      if (route === 'friendships/create') followed.add(user);
    }
    const missed = skein.missedReaders().slice(before);
    return { ...measured, followed: missed.filter((reader) => followed.delete(reader)).length };
  }
  // No turn without writes comes between these, since it would take their misses.
  const batches = Array.from({ length: options.rounds + 1 }, () =>
    Array.from({ length: WRITES_A_SECOND * options.seconds }, nextWrite),
  );
  await turn(batches.shift());
  const [mixed] = await interleave([skein], options.rounds, () => turn(batches.shift()));
  await drained(stack);
  await compareWithService(skein, service, requests.slice(0, COMPARED));

  const [misses, afterFollow] = [total(mixed, 'handedOver'), total(mixed, 'followed')];
  const writes = total(mixed, 'requests') - total(mixed, 'pages');
  printReport({
    title: 'Whole home pages beside writes',
    headings: ['writes', ...loadHeadings('requests'), 'pages by module', 'rate / no writes'],
    rows: Object.entries({ none: alone, '1%': mixed }).map(([name, result]) => [
      name,
      ...loadCells(result),
      moduleShare(result),
      ratio(result.rate, alone.rate),
    ]),
    note:
      `${turnsNote(options)} The ${whole(writes)} writes came with ${whole(misses)} misses, ` +
      `of which ${whole(afterFollow)} were a reader's first after their own follow.`,
  });
}
