// The cards of what a page shows: posts, users and channels.
import { zip } from 'es-toolkit/array/zip';
import { readChannels } from '../../social/channels/store.js';
import { postFromRow } from '../../social/posts/columns.js';
import type { Post, Status } from '../../social/posts/post.js';
import { readCacheableRows } from '../../social/posts/queries.js';
import type { Tallies } from '../../social/reactions/tallies.js';
import { nameKey } from '../../social/users/names.js';
import { blankUser, readIdsByName, readUsers, type User } from '../../social/users/users.js';
import { ownerOfText } from '../../store/cache/json-value.js';
import type { Held } from '../../store/cache/source.js';
import { readTexts } from '../../store/ids/table.js';
import { textIn, type IdSort, type Texts } from '../../store/ids/text.js';
import { REPLY_COUNT } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { appIdsIn, toJson, type Show } from '../http/json.js';
import { countsJson, furtherKinds, postJson } from '../public/status-json.js';
import { userJson } from '../public/user-json.js';
import { Bit, live, partOf, PostWord, wordOf, type Card } from './card.js';

export interface Making {
  sql: Sql;
  sort: IdSort;
  tallies: Tallies;
}

export type Made = Map<bigint, Card>;

const GONE: Card = { bits: Bit.gone };

async function readShow({ sql, sort }: Making, ids: bigint[]): Promise<Show> {
  if (sort === 'number') return undefined;
  const texts = await readTexts(sql, ids);
  return (id) => textIn(texts, id);
}

/** Stands for the name by which a repost calls its original's author. */
const basisOfUser = ({ screenName }: User): bigint => ownerOfText(screenName ?? '');

/** Null for one that is deleted. */
async function readCacheable(sql: Sql, ids: readonly bigint[]): Promise<Map<bigint, Post | null>> {
  if (ids.length === 0) return new Map();
  const rows = await readCacheableRows(sql, ids);
  return new Map(
    rows.map(([deleted, ...row]) => [BigInt(row[0]), deleted ? null : postFromRow(row)]),
  );
}

/** The cards less their counts. A repost whose original is not shown has none. */
async function readTextsOfPosts(making: Making, ids: readonly bigint[]): Promise<Made> {
  const { sql } = making;
  const posts = await readCacheable(sql, ids);
  const originals = await readCacheable(
    sql,
    [...posts.values()].flatMap((post) => post?.originalId ?? []),
  );
  const sources = await readUsers(
    sql,
    [...originals.values()].flatMap((post) => post?.author ?? []),
  );
  const all = [...posts.values(), ...originals.values()].filter((post) => post !== null);
  const named =
    making.sort === 'text'
      ? appIdsIn(all.map((post) => postJson({ post }, undefined, String)))
      : [];
  const show = await readShow(making, [...named, ...sources.keys()]);

  function partsOf(status: Status, source?: User): [head: string, text: string] {
    const { text, ...head } = postJson(status, source, show ?? String);
    return [`${toJson(head, show).slice(0, -1)},"text":`, toJson(text)];
  }

  const made: Made = new Map();
  for (const [id, post] of posts) {
    const original = post?.originalId === undefined ? undefined : originals.get(post.originalId);
    if (!post || original === null) made.set(id, GONE);
    else if (original || post.originalId === undefined) {
      const source = original && (sources.get(original.author) as User);
      const parts = partsOf({ post, original }, source);
      const ofText = ownerOfText((original ? partsOf({ post: original }) : parts).join(''));
      const basis = source ? ofText ^ basisOfUser(source) : ofText;
      made.set(id, { words: [basis, post.author, post.originalId, post.closedIn], parts });
    }
  }
  return made;
}

/** A popular post's counts change many times a second, so a card that is `held` keeps its text. */
export async function postCards(
  making: Making,
  wanted: Map<bigint, Held | undefined>,
): Promise<Made> {
  const made = await readTextsOfPosts(
    making,
    [...wanted].flatMap(([id, held]) => (live(held?.bytes) ? [] : id)),
  );
  for (const [id, held] of wanted) {
    if (!held || !live(held.bytes)) continue;
    const { bytes, version } = held;
    const words = Object.values(PostWord).map((word) => wordOf(bytes, word));
    // An edit may lie between that version and this reading, and must still find the card stale.
    made.set(id, { words, parts: [partOf(bytes, 0), partOf(bytes, 1)], version });
  }
  const { sql, tallies } = making;
  const further = furtherKinds(tallies.reactions);
  const counted = await tallies.readCounts(sql, [...made.keys()]);
  for (const [id, card] of made) {
    if (card === GONE) continue;
    const counts = counted.get(id) ?? new Map<string, number>();
    const isMarked = [...counts.keys()].some((kind) => kind !== REPLY_COUNT);
    card.bits = (isMarked ? Bit.marked : 0) | (further.length > 0 ? Bit.reactions : 0);
    card.parts?.push(
      `,"reply_count":${counts.get(REPLY_COUNT) ?? 0}`,
      `,${toJson(countsJson(counts, further)).slice(1, -1)}`,
    );
  }
  return made;
}

/** Under `ids=text`, one whose text is neither stored nor `known` has none. */
export async function userCards(
  { sql, sort }: Making,
  ids: bigint[],
  known: Texts = new Map(),
): Promise<Made> {
  const users = await readUsers(sql, ids);
  const texts = sort === 'text' ? new Map([...(await readTexts(sql, ids)), ...known]) : undefined;
  const show = texts && ((id: bigint) => textIn(texts, id));
  const made: Made = new Map();
  for (const [id, user] of users) {
    if (texts?.has(id) === false) continue;
    const bits = (user.protected ? Bit.protected : 0) | (user.withheld ? Bit.gone : 0);
    // A page of a list splices a withheld user's card until a job has reached that list.
    const shown = user.withheld ? blankUser(id) : user;
    made.set(id, {
      bits,
      words: [basisOfUser(user)],
      parts: [toJson(userJson(shown), show), nameKey(user.screenName ?? '')],
    });
  }
  return made;
}

/** By the hash of each name's key. One that nobody has gets none, since it may yet be taken. */
export async function nameCards({ sql }: Making, names: string[]): Promise<Made> {
  const holders = zip(names, await readIdsByName(sql, names));
  return new Map(
    holders.flatMap(([name, id]) =>
      id === undefined ? [] : [[ownerOfText(nameKey(name)), { words: [undefined, id] }]],
    ),
  );
}

export async function channelCards({ sql }: Making, ids: bigint[]): Promise<Made> {
  const channels = await readChannels(sql, ids);
  return new Map(
    Array.from(channels, ([id, { name, closed }]) => [
      id,
      { bits: closed ? Bit.protected : 0, parts: [name] },
    ]),
  );
}
