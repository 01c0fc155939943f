// Gives the posts of an older schema their threads, reply counts and lists of reposters. It spells
// out its kinds and columns, since it must write schema 12 whatever the rest of the code becomes.
import { slices } from '../../../base/concurrency/batcher.js';
import { findRoot, type TreeNode } from '../../../base/roots.js';
import { IDS_PER_STATEMENT } from '../limits.js';
import type { Sql } from '../pool.js';
import type { Fill } from './fills.js';

type Digits = string | null;

/** A reply or a repost. */
interface Linked {
  id: bigint;
  author: string;
  external: Digits;
  /** The post that it answers or repeats. */
  target: bigint;
  /** Its author is suspended, so it goes where a suspension would have put it. */
  hidden: boolean;
}

const optional = (digits: Digits): bigint | undefined =>
  digits === null ? undefined : BigInt(digits);

/** The replies, and their forebears as far as one whose root is known. */
async function readTree(sql: Sql, replies: readonly Linked[]): Promise<Map<bigint, TreeNode>> {
  const nodes = new Map<bigint, TreeNode>(
    replies.map(({ id, target }) => [id, { parent: target }]),
  );
  for (let parents = replies.map(({ target }) => target); parents.length > 0;) {
    const unknown = [...new Set(parents)].filter((id) => !nodes.has(id));
    parents = [];
    for (const ids of slices(unknown, IDS_PER_STATEMENT)) {
      const rows = await sql.rows<[string, Digits, Digits]>(
        `SELECT id, reply_to, conversation_id FROM posts WHERE id IN (${ids.join()})`,
      );
      for (const [id, parent, root] of rows) {
        nodes.set(BigInt(id), { parent: optional(parent), root: optional(root) });
        if (parent !== null && root === null) parents.push(BigInt(parent));
      }
    }
  }
  return nodes;
}

async function fillThreads(sql: Sql, replies: readonly Linked[]): Promise<void> {
  const nodes = await readTree(sql, replies);
  const [rows, roots, counts]: [string[], string[], string[]] = [[], [], []];
  for (const { id, author, external, target, hidden } of replies) {
    const root = findRoot(nodes, id);
    const rest = `${id},${external ?? 'NULL'},${author},1`;
    rows.push(`(${target},'${hidden ? 'r' : 'R'}',${rest})`);
    if (root !== id) rows.push(`(${root},'${hidden ? 'c' : 'C'}',${rest})`);
    roots.push(`(${id},${author},'',${root === id ? 'NULL' : root})`);
    counts.push(`(${target},'R',1,${hidden ? 0 : 1})`);
  }
  await sql.run(
    `INSERT INTO timelines (owner, kind, id, external_id, origin, flags) VALUES ${rows.join()}`,
  );
  await sql.run(
    `INSERT INTO posts (id, author, text, conversation_id) VALUES ${roots.join()} ` +
      'ON DUPLICATE KEY UPDATE conversation_id = VALUES(conversation_id)',
  );
  await sql.run(
    `INSERT INTO lists (owner, kind, version, total) VALUES ${counts.join()} ` +
      'ON DUPLICATE KEY UPDATE total = total + VALUES(total)',
  );
}

async function fillReposters(sql: Sql, reposts: readonly Linked[]): Promise<void> {
  const lists = new Map(
    reposts.map(({ target }) => [target, { total: 0, oldest: 0, newest: 0, next: 2 }]),
  );
  for (const owners of slices([...lists.keys()], IDS_PER_STATEMENT)) {
    const stored = await sql.rows<[string, ...string[]]>(
      'SELECT owner, total, oldest_pos, newest_pos, next_pos FROM lists ' +
        `WHERE owner IN (${owners.join()}) AND kind = 'T'`,
    );
    for (const [owner, ...numbers] of stored) {
      const [total = 0, oldest = 0, newest = 0, next = 0] = numbers.map(Number);
      lists.set(BigInt(owner), { total, oldest, newest, next });
    }
  }
  const tables = { entries: [] as string[], hidden_entries: [] as string[] };
  for (const { id, author, target, hidden } of reposts) {
    const list = lists.get(target) as Record<'total' | 'oldest' | 'newest' | 'next', number>;
    const position = list.next++;
    tables[hidden ? 'hidden_entries' : 'entries'].push(
      `(${target},'T',${position},${author},${id >> 20n})`,
    );
    if (hidden) continue;
    if (list.total++ === 0) list.oldest = position;
    list.newest = position;
  }
  for (const [table, rows] of Object.entries(tables)) {
    if (rows.length === 0) continue;
    await sql.run(`INSERT INTO ${table} (owner, kind, pos, id, created_ms) VALUES ${rows.join()}`);
  }
  const summaries = Array.from(
    lists,
    ([owner, { total, oldest, newest, next }]) =>
      `(${owner},'T',1,${total},${oldest},${newest},${next})`,
  );
  await sql.run(
    'REPLACE INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos) ' +
      `VALUES ${summaries.join()}`,
  );
}

export const fillThreadsAndReposters: Fill = async (sql, after, last) => {
  if (last === undefined) {
    // A restoration that was under way may be past the phases that bring these rows back.
    await sql.run("UPDATE withheld_accounts SET progress = NULL WHERE state = 'restoring'");
    return;
  }
  const rows = await sql.rows<[string, string, Digits, Digits, Digits, Digits]>(
    'SELECT p.id, author, external_id, reply_to, original_id, w.id FROM posts p FORCE INDEX (PRIMARY) ' +
      `LEFT JOIN withheld_accounts w ON w.id = author WHERE p.id > ${after} AND p.id <= ${last} ` +
      'AND COALESCE(reply_to, original_id) IS NOT NULL ORDER BY p.id',
  );
  const [replies, reposts]: [Linked[], Linked[]] = [[], []];
  for (const [id, author, external, parent, original, withheld] of rows) {
    const target = BigInt((original ?? parent) as string);
    const linked = { id: BigInt(id), author, external, target, hidden: withheld !== null };
    (original === null ? replies : reposts).push(linked);
  }
  if (replies.length > 0) await fillThreads(sql, replies);
  if (reposts.length > 0) await fillReposters(sql, reposts);
};
