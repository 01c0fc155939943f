// Who has a home's next entries, found from the posts' end: the site's posts from a point downwards,
// each tried against the reader's follows. Where those write a fair share of them, a few hundred do.
import { Kind } from '../../store/lists/list.js';
import { readSummaries } from '../../store/lists/queries.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Seek } from './seek.js';

/** With no more sources than this, a page costs little anyway. */
export const FEW_SOURCES = 200;
const MOST_TRIED = 10_000;
/** Posts are tried in steps, each so many times the one before. */
const GROWTH = 4;

/** Which sources have entries above a floor. */
export interface Span {
  floor: bigint;
  /** Newest first, and each one's source. */
  ids: BigInt64Array;
  sources: BigInt64Array;
}

type Match = [id: string, author: string];

/** Tries `count` posts, or until `most` match. None that matches above the floor is left out. */
async function tryPosts(sql: Sql, reader: bigint, maxId: bigint, count: number, most: number) {
  const [[below] = []] = await sql.rows<[string]>(
    `SELECT id FROM posts FORCE INDEX (PRIMARY) WHERE id <= ${maxId} ORDER BY id DESC LIMIT ${count}, 1`,
  );
  const found = await sql.rows<Match>(
    'SELECT p.id, p.author FROM posts p FORCE INDEX (PRIMARY) STRAIGHT_JOIN entries f FORCE INDEX (by_id) ' +
      `ON f.owner = ${reader} AND f.kind = '${Kind.friends}' AND f.id = p.author ` +
      `WHERE p.id > ${below ?? 0} AND p.id <= ${maxId} ORDER BY p.id DESC LIMIT ${most}`,
  );
  const last = found[most - 1];
  return { found, floor: last ? BigInt(last[0]) - 1n : BigInt(below ?? 0) };
}

/**
 * Up to `most` posts by the users whom the reader follows. The channels' entries are not among
 * them, so their sources are given too. Undefined where asking each source is the better way.
 */
export async function findNearby(
  sql: Sql,
  reader: bigint,
  { sinceId, maxId }: Seek,
  most: number,
): Promise<(Span & { channels: bigint[] }) | undefined> {
  const kinds = [Kind.friends, Kind['channel-follows']];
  const lists = kinds.map((kind) => ({ kind, owner: reader }));
  const [users = 0, channels = 0] = (await readSummaries(sql, lists)).map(({ count }) => count);
  if (users <= FEW_SOURCES || channels > FEW_SOURCES) return undefined;

  const found: Match[] = [];
  let floor = maxId;
  // To try a post costs a sixth of asking a source, which bounds what is lost if too few match.
  let left = Math.min(users, MOST_TRIED);
  for (
    let step = GROWTH * most;
    left > 0 && floor > sinceId && found.length < most;
    step *= GROWTH
  ) {
    const tried = await tryPosts(sql, reader, floor, Math.min(step, left), most - found.length);
    found.push(...tried.found);
    floor = tried.floor;
    left -= step;
  }
  const followed =
    channels > 0
      ? await sql.rows<[string]>(
          `SELECT -id FROM entries FORCE INDEX (by_id) WHERE owner = ${reader} AND kind = '${Kind['channel-follows']}'`,
        )
      : [];
  return {
    floor,
    ids: BigInt64Array.from(found, ([id]) => BigInt(id)),
    sources: BigInt64Array.from(found, ([, author]) => BigInt(author)),
    channels: followed.map(([source]) => BigInt(source)),
  };
}
