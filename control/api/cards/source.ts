// How cards are made from SQL.
import { crc32 } from 'node:zlib';
import type { CacheKey } from '../../base/addon.js';
import type { Tallies } from '../../social/reactions/tallies.js';
import { TTL_SECONDS, type Source } from '../../store/cache/source.js';
import type { IdSort, Texts } from '../../store/ids/text.js';
import { readLogMarks } from '../../store/log/log.js';
import type { SqlPool } from '../../store/sql/pool.js';
import { CardKind, packCard, versionOf } from './card.js';
import { channelCards, nameCards, postCards, userCards, type Made } from './shown.js';
import { circleCards, mentionCards, unreadCards, viewerCards } from './viewers.js';

/** Raise it when the same data comes to be rendered otherwise. */
const SHAPE = 2;

export type NameKey = CacheKey & { screenName: string };

export interface CardSource extends Source {
  /** Never 0. */
  layout: number;
  /** As `load`, with the texts of users that are not stored. */
  loadKnowing(
    pool: SqlPool,
    keys: readonly CacheKey[],
    known: Texts,
  ): Promise<(Buffer | undefined)[]>;
}

export function cardSource(sort: IdSort, tallies: Tallies): CardSource {
  const layout = (crc32(JSON.stringify([SHAPE, tallies.reactions])) | 1) >>> 0;

  const load = (...[pool, keys, held = [], known]: [...Parameters<Source['load']>, Texts?]) =>
    pool.snapshot(async (sql) => {
      const { seq } = await readLogMarks(sql);
      const making = { sql, sort, tallies };
      const owners = (wanted: string) => [
        ...new Set(keys.flatMap(({ kind, owner }) => (kind === wanted ? owner : []))),
      ];
      const withHeld = (wanted: string) =>
        new Map(
          keys.flatMap(({ kind, owner }, at) =>
            kind === wanted ? [[owner, held[at]] as const] : [],
          ),
        );
      const made: Record<string, Made> = {
        [CardKind.post]: await postCards(making, withHeld(CardKind.post)),
        [CardKind.user]: await userCards(making, owners(CardKind.user), known),
        [CardKind.viewer]: await viewerCards(making, withHeld(CardKind.viewer)),
        [CardKind.name]: await nameCards(
          making,
          keys.flatMap((key) => (key as Partial<NameKey>).screenName ?? []),
        ),
        [CardKind.channel]: await channelCards(making, owners(CardKind.channel)),
        [CardKind.mentions]: await mentionCards(making, owners(CardKind.mentions)),
        [CardKind.unread]: await unreadCards(making, owners(CardKind.unread)),
        [CardKind.circle]: await circleCards(making, owners(CardKind.circle)),
      };
      return keys.map((key) => {
        const card = made[key.kind]?.get(key.owner);
        return card && packCard(key, layout, seq, card);
      });
    });

  return {
    layout,
    batchSize: 200,
    ttlSeconds: TTL_SECONDS,
    journaled: true,
    versionOf: (key, bytes) => versionOf(key, layout, bytes),
    load,
    loadKnowing: (pool, keys, known) => load(pool, keys, [], known),
  };
}
