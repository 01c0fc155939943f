import { readPairs, spoolFor } from '../../../dist/maintenance/import/pairs/read.js';
import { openRecords } from '../../../dist/maintenance/import/columns/records.js';
import { readUsers } from '../../../dist/maintenance/import/users/read.js';
import { parseImportOptions } from '../../../dist/maintenance/import/options.js';
import { openPosts } from '../../../dist/maintenance/import/posts/read.js';

/** A byte source that hands the content over `step` bytes at a time. */
export function sourceOf(content, step = 65536) {
  const bytes = Buffer.from(content);
  return async function* () {
    for (let at = 0; at < bytes.length; at += step) yield bytes.subarray(at, at + step);
  };
}

/** Reads a file as an import would, giving its pairs oldest first as "from>to from>to". */
export async function readEdges(content, query = {}, step = undefined) {
  const options = parseImportOptions(query);
  const records = await openRecords(sourceOf(content, step), options);
  const spool = spoolFor(records, 1024);
  try {
    await readPairs(records, options, spool, () => {});
    return Array.from(spool.sorted(), ({ from, to }) => `${from}>${to}`).join(' ');
  } finally {
    spool.close();
  }
}

export async function readPosts(content, query = {}, step = undefined) {
  const options = parseImportOptions({ kind: 'posts', ...query });
  const { posts: source, ...rest } = await openPosts(sourceOf(content, step), options);
  const posts = [];
  for await (const post of source) posts.push(post);
  return { posts, ...rest };
}

/** Gives each user as [id, screen name, name]. */
export async function readUserRows(content, query = {}, step = undefined) {
  const options = parseImportOptions({ kind: 'users', ...query });
  const records = await openRecords(sourceOf(content, step), options);
  const rows = [];
  for await (const users of readUsers(records)) {
    rows.push(...users.map(({ id, screenName, name }) => [Number(id), screenName, name]));
  }
  return { rows, skipped: records.skipped };
}
