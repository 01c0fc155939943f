// Which entries of the log outdate which cards. A name's card, and a repost's text, need none: each
// holds only while the cards that it leans on agree with it.
import { HIDING_KINDS } from '../../social/visibility/home.js';
import { keyName, type Outdated } from '../../store/cache/source.js';
import { InnerKind, Kind, REPLY_COUNT } from '../../store/lists/list.js';
import type { Change, LogEntry } from '../../store/log/log.js';
import { CardKind } from './card.js';
import { FOLLOWING_KINDS } from './viewers.js';

/** The letters of its owner's lists that each kind of card is made from. */
const MADE_FROM = {
  [CardKind.post]: [Kind['post-reactors'], Kind['post-reposters'], REPLY_COUNT],
  [CardKind.user]: [Kind.followers, Kind.friends, InnerKind.outbox],
  [CardKind.channel]: [Kind['channel-followers']],
  [CardKind.viewer]: [Kind['post-reactions']],
  [CardKind.circle]: FOLLOWING_KINDS,
  [CardKind.mentions]: HIDING_KINDS,
  [CardKind.unread]: [...HIDING_KINDS, ...FOLLOWING_KINDS],
};

const SHOWN_IN = new Map<string, string[]>();
for (const [card, letters] of Object.entries(MADE_FROM))
  for (const letter of letters) SHOWN_IN.set(letter, [...(SHOWN_IN.get(letter) ?? []), card]);

/** They take a query or more for each owner, and so are made again by a reader, and not while writers wait. */
const DROPPED: string[] = [CardKind.circle, CardKind.mentions, CardKind.unread];

export const OF_USERS = [CardKind.user, CardKind.viewer, ...DROPPED];

function* changedBy(change: Change): Generator<[kind: string, owner: string, partly?: true]> {
  for (const [list, owner] of change.lists) {
    // A channel's outbox has no card.
    if (owner.startsWith('-')) continue;
    for (const kind of SHOWN_IN.get(list.charAt(0)) ?? []) yield [kind, owner, true];
    if (list === Kind.bars) yield [CardKind.viewer, owner];
  }
  for (const { type, id, author } of change.events ?? []) {
    if (type !== 'delete') continue;
    yield [CardKind.post, id];
    yield [CardKind.unread, author];
  }
  for (const [type, user] of change.facts ?? []) if (type === 'mark') yield [CardKind.unread, user];
  for (const id of change.replied ?? []) yield [CardKind.post, id, true];
  for (const id of change.hiddenPosts ?? []) yield [CardKind.post, id];
  for (const id of change.reposted ?? []) yield [CardKind.viewer, id, true];
  for (const id of change.profiles ?? []) yield [CardKind.user, id];
  for (const id of change.renoticed ?? []) yield [CardKind.unread, id];
  for (const id of change.mentioned ?? [])
    for (const kind of [CardKind.mentions, CardKind.unread]) yield [kind, id];
  for (const id of change.standings ?? []) for (const kind of OF_USERS) yield [kind, id];
}

export function outdatedBy(entries: readonly LogEntry[]): Outdated[] {
  const outdated = new Map<string, Outdated>();
  for (const { seq: version, change } of entries) {
    for (const [kind, owner, inPart] of changedBy(change)) {
      const key = { kind, owner: BigInt(owner) };
      const name = keyName(key);
      const partly = inPart === true && outdated.get(name)?.partly !== false;
      // Nor do writers wait for a viewer's blockers.
      const drops = DROPPED.includes(kind) || (kind === CardKind.viewer && !partly);
      outdated.set(name, { key, version, partly, drops });
    }
  }
  return [...outdated.values()];
}
