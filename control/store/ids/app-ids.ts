import { addon, type CacheKey } from '../../base/addon.js';
import { Batcher } from '../../base/concurrency/batcher.js';
import type { Cache, Cached } from '../cache/cache.js';
import type { Source } from '../cache/source.js';
import type { Trust } from '../cache/trust.js';
import { InnerKind, parseId } from '../lists/list.js';
import type { Database } from '../sql/database.js';
import { isBadRow } from '../sql/failures.js';
import { NewTexts } from './new-texts.js';
import { readTexts, storeTexts } from './table.js';
import { itemsOf, sameHash, textIn, type IdSort, type Texts } from './text.js';

/** Enough for a timeline's page, whose external ids the module reads from the cache. */
const MOST_FROM_CACHE = 256;
/** A hash is this long all but once in 10^10 times. */
export const NUMBERS = /\b\d{10,19}\b/g;

/** Those that may be hashes. */
export const numbersIn = (message: string): bigint[] =>
  (message.match(NUMBERS) ?? []).flatMap((digits) => parseId(digits) ?? []);

/** How the refusals begin that name stored ids. None of them quotes a caller. */
const NAMES_IDS = /^(?:User|external_id|A block stands between users) \d/;

const withTexts = (message: string, texts: Texts): string =>
  message.replace(NUMBERS, (digits) => texts.get(BigInt(digits)) ?? digits);

export const textKey = (owner: bigint): CacheKey => ({ kind: InnerKind.text, owner });

export const textSource: Source = {
  batchSize: 400,
  versionOf: (key, bytes) => (addon.openText(key, bytes) === undefined ? undefined : 0),
  async load(pool, keys) {
    const texts = await readTexts(
      pool,
      keys.map(({ owner }) => owner),
    );
    return keys.map((key) => {
      const text = texts.get(key.owner);
      return text === undefined ? undefined : addon.packText(key, itemsOf([text]));
    });
  },
};

/** Leads from the numbers inside to the application's ids. Under `ids=number` they are the same. */
export class AppIds {
  readonly newTexts = new NewTexts();
  private readonly values: Cached;
  private readonly stores: Batcher<string[], string | undefined>;

  constructor(
    readonly sort: IdSort,
    private readonly database: Pick<Database, 'reads' | 'writes'>,
    private readonly trust: Trust,
    cache: Cache,
    /** Runs a write, unless this site must refuse them. */
    private readonly guard: <T>(write: () => Promise<T>) => Promise<T>,
  ) {
    this.values = cache.of(textSource);
    this.stores = new Batcher((groups) => this.storeBatch(groups), {
      name: 'new ids',
      size: 5000,
      backlog: 100_000,
      weigh: (texts) => texts.length,
    });
  }

  get areText(): boolean {
    return this.sort === 'text';
  }

  /** Those that are stored. */
  async textsOf(ids: Iterable<bigint>): Promise<Map<bigint, string>> {
    const keys = Array.from(new Set(ids), textKey);
    if (keys.length > MOST_FROM_CACHE)
      return readTexts(
        this.database.reads,
        keys.map(({ owner }) => owner),
      );
    const texts = new Map<bigint, string>();
    const values = keys.length > 0 ? await this.values.get(keys) : [];
    keys.forEach((key, at) => {
      const json = values[at] && addon.openText(key, values[at]);
      if (json) texts.set(key.owner, JSON.parse(json) as string);
    });
    return texts;
  }

  /** How to show each of the ids, of either sort. `known` are texts that may not be stored. */
  async showing(ids: readonly bigint[], known: Texts = new Map()): Promise<(id: bigint) => string> {
    if (!this.areText) return String;
    const texts = await this.textsOf(ids.filter((id) => !known.has(id)));
    return (id) => known.get(id) ?? textIn(texts, id);
  }

  /** Gives those that are not stored. Throws if the number of any is another text's. */
  async check(named: Texts): Promise<Texts> {
    const stored = await this.textsOf(named.keys());
    for (const [id, text] of named) if ((stored.get(id) ?? text) !== text) throw sameHash(text);
    return new Map([...named].filter(([id]) => !stored.has(id)));
  }

  /** Runs a write whose transaction adds the texts that it uses. With `first`, all are stored before it. */
  async storing<T>(named: Texts, write: () => Promise<T>, first: boolean): Promise<T> {
    if (named.size === 0) return write();
    const { era } = await this.trust.current();
    if (first) await this.store(named);
    const absent = await this.check(named);
    try {
      return await this.newTexts.during(absent, write);
    } catch (error) {
      // Another text may have taken one of the numbers since.
      if (isBadRow(error)) await this.check(absent);
      throw error;
    } finally {
      // A failover may have lost the texts, and the write have gone to the new primary.
      if ((await this.trust.current()).era !== era) await this.store(named);
    }
  }

  /** The rules know only numbers, and so do their messages. For an operator, who may learn any id. */
  async inMessage(message: string, known: Texts = new Map()): Promise<string> {
    if (!this.areText) return message;
    const stored = await this.textsOf(numbersIn(message).filter((id) => !known.has(id)));
    return withTexts(message, new Map([...stored, ...known]));
  }

  /** The same for any caller. Digits that a message may be quoting are not looked up, or anyone could learn which ids are stored. */
  async inRefusal(message: string, known: Texts = new Map()): Promise<string> {
    return NAMES_IDS.test(message) ? this.inMessage(message, known) : withTexts(message, known);
  }

  private async store(named: Texts): Promise<void> {
    const absent = [...(await this.check(named)).values()];
    const refused = absent.length > 0 && (await this.guard(() => this.stores.add(absent)));
    if (refused) throw sameHash(refused);
  }

  private async storeBatch(groups: string[][]): Promise<(string | undefined)[]> {
    const refused = await this.database.writes.transaction((sql) => storeTexts(sql, groups.flat()));
    return groups.map((texts) => texts.find((text) => refused.has(text)));
  }
}
