// Warm homes that each merge a full inbox with the outboxes of five pulled authors.
import { equal } from 'node:assert/strict';
import { changeFollows } from '../../harness/graph.js';
import { seededRandom } from '../../harness/random.js';
import { warmReads } from './reads.js';
import { compareIds, homeRequest, publish, whenDelivered } from './timelines.js';

export const PAGE = 20;
export const PUSHED = { authors: 200, followed: 20 };
export const PULLED = { authors: 10, followed: 5 };
/** Enough for inboxes to hold as many untrimmed records as they do in the long run. */
const LIVE_ROUNDS = 15;

/** The threshold that lies between the two kinds of author's numbers of followers. */
export const homeSettings = (readers) => ({ 'timeline.pullAbove': Math.round(readers * 0.3) });

/**
 * Fills a stack that has `homeSettings`, and checks its pages. Returns a request for each reader's
 * first page, and `homes`: each {reader, ids} with a window of the newest ids.
 */
export async function loadHomes(stack, skein, readerCount) {
  const { window } = stack.settings.timeline;
  const random = seededRandom('homes');
  const [readers, pushed, pulled] = [readerCount, PUSHED.authors, PULLED.authors].map((length) =>
    Array.from({ length }, random.id),
  );
  const circles = readers.map(() => [
    ...random.shuffled(pushed).slice(0, PUSHED.followed),
    ...random.shuffled(pulled).slice(0, PULLED.followed),
  ]);
  await changeFollows(
    stack,
    readers.flatMap((reader, at) => circles[at].map((author) => [reader, author])),
  );

  const posts = [];
  async function post(authors) {
    const shuffled = random.shuffled(authors);
    const ids = await publish(stack, shuffled);
    ids.forEach((id, at) => posts.push({ id, author: shuffled[at] }));
    await whenDelivered(stack);
  }
  const times = (count, authors) => Array(Math.ceil(count)).fill(authors).flat();
  await post([...times(window / PUSHED.followed + 1, pushed), ...times(window + 1, pulled)]);
  const [{ count }] = await stack.sql('SELECT COUNT(*) AS count FROM pulled_authors');
  equal(Number(count), PULLED.authors, 'the wrong authors are pulled');

  const requests = readers.map((reader) => homeRequest(stack, reader, PAGE));
  await warmReads(skein, requests);
  for (let round = 0; round < LIVE_ROUNDS; round++) await post([...pushed, ...pulled]);
  // This answers once nginx has the last watermark, after which the bodies stay the same.
  await stack.admin.get('/admin/queue');

  posts.reverse();
  const homes = readers.map((reader, at) => {
    const circle = new Set(circles[at]);
    const ids = posts.filter(({ author }) => circle.has(author)).map(({ id }) => id);
    return { reader, ids: ids.slice(0, window) };
  });
  await compareIds(skein, requests, firstPages(homes));
  return { requests, homes };
}

export const firstPages = (homes) => homes.map(({ ids }) => ids.slice(0, PAGE));
