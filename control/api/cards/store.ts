import type { CacheKey } from '../../base/addon.js';
import { within } from '../../base/concurrency/time.js';
import { channelId } from '../../social/channels/names.js';
import type { Tallies } from '../../social/reactions/tallies.js';
import { nameKey } from '../../social/users/names.js';
import { readIdsByName } from '../../social/users/users.js';
import type { Followed } from '../../social/visibility/sight.js';
import type { Viewer } from '../../social/visibility/viewer.js';
import type { Cache, Cached } from '../../store/cache/cache.js';
import { ownerOfText } from '../../store/cache/json-value.js';
import type { Rewritten } from '../../store/cache/source.js';
import { textIn, type IdSort, type Texts } from '../../store/ids/text.js';
import type { LogEntry } from '../../store/log/log.js';
import type { SqlPool } from '../../store/sql/pool.js';
import { Bit, CardKind, hasBit, idsIn, keysOf, partOf, PostWord, wordOf } from './card.js';
import { outdatedBy } from './outdated.js';
import { cardSource, type CardSource, type NameKey } from './source.js';

const FILLING_WAIT_MS = 100;
const MOST_FILLED = 100;

/** Cards through the cache, and the plain questions that one or two of them answer. */
export class CardStore {
  readonly source: CardSource;
  private readonly values: Cached;

  constructor(
    sort: IdSort,
    private readonly pool: SqlPool,
    cache: Cache,
    tallies: Tallies,
  ) {
    this.source = cardSource(sort, tallies);
    const afterwards = (entries: readonly LogEntry[], rewritten: Rewritten[]) =>
      this.fillNewPosts(entries, rewritten);
    this.values = cache.of(this.source, { outdatedBy, afterwards });
  }

  get(kind: string, owners: Iterable<bigint>): Promise<(Buffer | undefined)[]> {
    return this.values.get(keysOf(kind, owners));
  }

  /** Has the cache make its own anew, and gives cards of one reading: it may not have all of a change yet. */
  async remake(stale: CacheKey, beside: readonly CacheKey[]): Promise<(Buffer | undefined)[]> {
    await this.values.forget(stale);
    const [cards] = await Promise.all([
      this.source.load(this.pool, [stale, ...beside]),
      this.values.get([stale]),
    ]);
    return cards;
  }

  /** `named` has the texts of those never seen, whose cards are not cached. */
  async users(ids: readonly bigint[], named: Texts = new Map()): Promise<Buffer[]> {
    const cards = await this.get(CardKind.user, ids);
    const unseen = ids.filter((_, at) => !cards[at]);
    const known = new Map(unseen.map((id) => [id, textIn(named, id)]));
    const made =
      unseen.length > 0
        ? await this.source.loadKnowing(this.pool, keysOf(CardKind.user, unseen), known)
        : [];
    return cards.map((card) => card ?? (made.shift() as Buffer));
  }

  /** In order; undefined for a name that nobody has. */
  readonly idsByName = async (screenNames: readonly string[]): Promise<(bigint | undefined)[]> => {
    const keys = screenNames.map((screenName): NameKey => ({
      kind: CardKind.name,
      owner: ownerOfText(nameKey(screenName)),
      screenName,
    }));
    const holders = (await this.values.get(keys)).map(
      (card) => card && wordOf(card, PostWord.author),
    );
    return Promise.all(
      keys.map(async (key, at) => {
        const id = holders[at];
        const [user] = id === undefined ? [] : await this.users([id]);
        if (!user || partOf(user, 1).toString() === nameKey(key.screenName)) return id;
        await this.values.forget(key);
        return (await readIdsByName(this.pool, [key.screenName]))[0];
      }),
    );
  };

  /** Undefined if they are too many for a card, or the user is withheld. */
  readonly followedBy = async (user: bigint): Promise<Followed | undefined> => {
    const [card] = await this.get(CardKind.circle, [user]);
    return card && !hasBit(card, Bit.crowded)
      ? { users: idsIn(card, 0), channels: idsIn(card, 1) }
      : undefined;
  };

  /** False also where only SQL can tell. */
  async channelIsOpenTo({ user, seesAll }: Viewer, name: string): Promise<boolean> {
    const id = channelId(name);
    const [card] = await this.get(CardKind.channel, [id]);
    if (!card || partOf(card, 0).toString() !== name) return false;
    if (seesAll || !hasBit(card, Bit.protected)) return true;
    return user !== undefined && (await this.followedBy(user))?.channels.includes(id) === true;
  }

  /** An author whose card is cached has readers, and the first of them should find the new post too. */
  private async fillNewPosts(entries: readonly LogEntry[], rewritten: Rewritten[]): Promise<void> {
    const read = new Set(
      rewritten.flatMap(({ key }) => (key.kind === CardKind.user ? String(key.owner) : [])),
    );
    const ids = entries
      .flatMap(({ change }) => change.events ?? [])
      .flatMap(({ type, author, id }) => (type === 'post' && read.has(author) ? BigInt(id) : []));
    if (ids.length === 0 || ids.length > MOST_FILLED) return;
    await within(FILLING_WAIT_MS, this.get(CardKind.post, ids)).catch(() => undefined);
  }
}
