// A reaction is an edge from a user to a post.
import { slices } from '../../base/concurrency/batcher.js';
import { applyEdge, sidesOf, type Edge, type EdgeChange } from '../../store/lists/edges.js';
import { anyNameSql, KINDS, withName, type KindRow } from '../../store/lists/kinds.js';
import type { EntryRef } from '../../store/lists/list.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import { deleteHiddenEntries } from '../../store/lists/store.js';
import type { Sql } from '../../store/sql/pool.js';
import { noSuchPost } from '../visibility/posts.js';
import type { Write } from '../writes/write.js';

/** For one transaction. */
const REACTIONS_AT_ONCE = 1000;

/** The posts to which a user has reacted so. */
export const reactionsKind = (name: string): KindRow => withName(KINDS['post-reactions'], name);

/** The users who have reacted so to a post. */
export const reactorsKind = (name: string): KindRow => withName(KINDS['post-reactors'], name);

interface Reaction extends Edge {
  name: string;
}

/** Under the log's lock, so that the post, its author's protection and any block stand as read. */
export function changeReaction(name: string, change: EdgeChange): Write<boolean> {
  const { action, source: user, target: id } = change;
  const kind = reactionsKind(name);
  const shown = action === 'create' ? [{ id, user }] : [];
  return {
    probes: sidesOf(kind, change),
    authors: [user],
    posts: [id],
    shown,
    apply({ drafts, ledger }) {
      ledger.mustBeActive([user]);
      for (const showing of shown) {
        if (!ledger.isShown(id)) throw noSuchPost();
        ledger.mustReach(showing);
      }
      const external = ledger.post(id)?.externalId;
      return applyEdge(drafts, kind, { ...change, external }, Date.now());
    },
  };
}

/** A bounded number of them, those of suspended users too, and none only if there is none. */
export async function readSomeReactionsTo(sql: Sql, posts: readonly bigint[]): Promise<Reaction[]> {
  for (const ids of slices(posts, RANGES_PER_STATEMENT)) {
    const from = (table: string): string =>
      `(SELECT owner, kind, id FROM ${table} FORCE INDEX (PRIMARY) WHERE owner IN (${ids.join()}) ` +
      `AND ${anyNameSql(KINDS['post-reactors'])} LIMIT ${REACTIONS_AT_ONCE})`;
    const rows = await sql.rows<[string, Buffer, string]>(
      `${from('entries')} UNION ALL ${from('hidden_entries')}`,
    );
    if (rows.length === 0) continue;
    return rows.map(([post, kind, user]) => ({
      name: kind.toString('latin1', 1),
      source: BigInt(user),
      target: BigInt(post),
    }));
  }
  return [];
}

/** For reactions to posts that are gone, whatever the state of their users. */
export function removeReactions(reactions: readonly Reaction[]): Write<void> {
  const sides = reactions.map((reaction) => sidesOf(reactionsKind(reaction.name), reaction));
  let hidden: EntryRef[] = [];
  return {
    probes: sides.flat(),
    apply({ drafts }) {
      hidden = sides
        .map(([, ofPost]) => ofPost as EntryRef)
        .filter((entry) => !drafts.holds(entry));
      for (const { name, ...edge } of reactions) {
        applyEdge(drafts, reactionsKind(name), { ...edge, action: 'destroy' }, 0);
      }
    },
    finish: (sql) => deleteHiddenEntries(sql, hidden),
  };
}
