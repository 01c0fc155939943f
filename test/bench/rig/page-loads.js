// The lists and requests that the benchmarks of id pages share.
import { equal } from 'node:assert/strict';
import { loadFollowerLists, pagePath } from './lists.js';
import { readBodies } from './reads.js';
import { progress, whole } from './report.js';

export const LISTS = 100;
export const LIST_SIZE = 10_000;
export const WORKLOADS = [
  { count: 20, urls: 8000 },
  { count: 200, urls: 4000 },
  { count: 5000, urls: 500 },
];

export async function loadLists(stack, random) {
  progress(`loading ${LISTS} lists of ${whole(LIST_SIZE)}`);
  const lists = Array.from({ length: LISTS }, () => ({ owner: random.id(), size: LIST_SIZE }));
  await loadFollowerLists(stack, lists);
  return lists;
}

/** Requests for full pages of random lists at random depths. */
export const randomPages = (random, lists, { count, urls }) =>
  Array.from({ length: urls }, () => ({
    path: pagePath(random.pick(lists).owner, count, random.between(0, LIST_SIZE - count)),
  }));

/** The control service's answers are the reference, and asking for them fills memcached. */
export async function referenceBodies(stack, requests, count) {
  const bodies = await readBodies({ name: 'the control service', http: stack.direct }, requests);
  for (const body of bodies) equal(body.match(/\d{19}/g).length, count, 'a page is not full');
  return bodies;
}
