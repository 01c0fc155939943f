import { readPairs, spoolFor } from '../../../dist/maintenance/import/pairs/read.js';
import { readChannelFollows } from '../../../dist/maintenance/import/channels/read.js';
import { readMembers } from '../../../dist/maintenance/import/lists/read.js';
import { openRecords } from '../../../dist/maintenance/import/columns/records.js';
import { readUsers } from '../../../dist/maintenance/import/users/read.js';
import { parseImportOptions } from '../../../dist/maintenance/import/options.js';
import { openPosts } from '../../../dist/maintenance/import/posts/read.js';
import { readReactions } from '../../../dist/maintenance/import/reactions/read.js';
import { ReactionSpool } from '../../../dist/maintenance/import/reactions/spool.js';

/** `ids` is the setting, and the rest the query. */
const optionsOf = ({ ids, texts, ...query }) => ({ ...parseImportOptions(query, ids), texts });

/** A byte source that hands the content over `step` bytes at a time. */
export function sourceOf(content, step = 65536) {
  const bytes = Buffer.from(content);
  return async function* () {
    for (let at = 0; at < bytes.length; at += step) yield bytes.subarray(at, at + step);
  };
}

/** Reads a file as an import would, giving its pairs oldest first as "from>to from>to". */
export async function readEdges(content, query = {}, step = undefined) {
  const options = optionsOf(query);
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
  const options = optionsOf({ kind: 'posts', ...query });
  const { posts: source, ...rest } = await openPosts(sourceOf(content, step), options);
  const posts = [];
  for await (const post of source) posts.push(post);
  return { posts, ...rest };
}

/** Gives each user as [id, screen name, name]. */
export async function readUserRows(content, query = {}, step = undefined) {
  const options = optionsOf({ kind: 'users', ...query });
  const records = await openRecords(sourceOf(content, step), options);
  const rows = [];
  for await (const users of readUsers(records)) {
    rows.push(...users.map(({ id, screenName, name }) => [Number(id), screenName, name]));
  }
  return { rows, skipped: records.skipped };
}

/** Gives each user as [id, protected, data]. */
export async function readUserDetails(content, query = {}) {
  const options = optionsOf({ kind: 'users', ...query });
  const rows = [];
  for await (const users of readUsers(await openRecords(sourceOf(content), options))) {
    rows.push(...users.map((user) => [Number(user.id), user.protected, user.data]));
  }
  return rows;
}

/** Gives the reactions oldest first, each as "user external-id kind skein-id". */
export async function readReactionRows(content, query = {}, runPairs = 4) {
  const options = optionsOf({ kind: 'post-reactions', ...query });
  const records = await openRecords(sourceOf(content), options);
  const names = ['like', 'wow'];
  const spool = new ReactionSpool(spoolFor(records, runPairs), names);
  try {
    for await (const rows of readReactions(records, options, names))
      for (const row of rows) spool.add(row);
    return Array.from(spool.sorted(), ({ user, externalId = '-', name, skeinId = '-' }) =>
      [user, externalId, name, skeinId].join(' '),
    );
  } finally {
    spool.close();
  }
}

/** Gives the rows of channel-follows or list-members, each as these fields. */
export async function readFields(content, query, fields) {
  const options = optionsOf(query);
  const read = query.kind === 'list-members' ? readMembers : readChannelFollows;
  const rows = [];
  for await (const batch of read(await openRecords(sourceOf(content), options), options))
    rows.push(...batch.map((row) => fields.map((field) => row[field] ?? '-').join(' ')));
  return rows;
}
