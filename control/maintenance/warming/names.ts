// What an operator calls the lists and timelines that can be warmed.
import { invalid, missing } from '../../base/errors.js';
import { isReactionName, LIKE } from '../../base/settings/reactions.js';
import { channelId, isChannelSource, sourceOf } from '../../social/channels/names.js';
import { readChannels } from '../../social/channels/store.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import { ID_RULE, type Texts } from '../../store/ids/text.js';
import { isApplicationKind, KIND_ROWS } from '../../store/lists/kinds.js';
import {
  hasAppOwner,
  InnerKind,
  isPagedKind,
  Kind,
  parseId,
  type ListRef,
} from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';

const CHANNEL_TIMELINE = 'channel-timeline';
const CHANNEL_FOLLOWERS = 'channel-followers';

/** These go by a channel's name, in place of an owner's id. */
export const CHANNEL_KINDS = [CHANNEL_TIMELINE, CHANNEL_FOLLOWERS];

const REACTORS = 'post-reactors';

const NAMED_KINDS = new Map<string, string>([
  ...KIND_ROWS.filter(({ letter }) => isPagedKind(letter)).map(
    ({ name, letter, named }) => [name, named ? letter + LIKE : letter] as const,
  ),
  ['home_timeline', InnerKind.inbox],
  ['user_timeline', InnerKind.outbox],
  ['list-timeline', InnerKind.curatedList],
]);

/**
 * A built-in name, an application's, or `list:NAME` where the two would collide. `post-reactors`
 * are those who like a post, and `post-reactors:NAME` those who reacted so.
 */
function kindByName(name: string): string | undefined {
  if (name.startsWith(`${REACTORS}:`)) {
    const reaction = name.slice(REACTORS.length + 1);
    return isReactionName(reaction) ? Kind[REACTORS] + reaction : undefined;
  }
  const own = name.replace(/^list:/, '');
  return NAMED_KINDS.get(name) ?? (isApplicationKind(own) ? own : undefined);
}

const nameOfKind = (kind: string): string =>
  [...NAMED_KINDS].find(([, named]) => named === kind)?.[0] ??
  (kind.startsWith(Kind[REACTORS]) ? `${REACTORS}:${kind.slice(1)}` : `list:${kind}`);

export const isWarmedKind = (name: string): boolean =>
  CHANNEL_KINDS.includes(name) || kindByName(name) !== undefined;

interface Named {
  /** It has passed `isWarmedKind`. */
  kind: string;
  owner_id?: bigint;
  channel?: string;
}

/** Every owner was taken for a text id, but a post's or a curated list's is the number as written. */
function withOwnId(list: ListRef, place: string, texts: Texts): ListRef {
  const text = texts.get(list.owner);
  if (text === undefined || hasAppOwner(list)) return list;
  const owner = parseId(text);
  if (owner !== undefined) return { ...list, owner };
  throw invalid(`${place}owner_id must be ${ID_RULE.number}, not ${JSON.stringify(text)}.`);
}

/** `place` is that of the item, for a message. `texts` are the ids that the request named. */
export function listNamed(
  { kind, owner_id: owner, channel }: Named,
  place: string,
  texts: Texts,
): ListRef {
  if (!CHANNEL_KINDS.includes(kind)) {
    if (channel !== undefined)
      throw invalid(`${place}channel is only for ${CHANNEL_KINDS.join(' and ')}.`);
    if (owner === undefined) throw missing(`${place}owner_id`);
    return withOwnId({ kind: kindByName(kind) as string, owner }, place, texts);
  }
  if (channel === undefined) throw missing(`${place}channel`);
  return kind === CHANNEL_TIMELINE
    ? { kind: InnerKind.outbox, owner: sourceOf(channel) }
    : { kind: Kind[CHANNEL_FOLLOWERS], owner: channelId(channel) };
}

function channelOf({ kind, owner }: ListRef): [kind: string, id: bigint] | undefined {
  if (isChannelSource(owner)) return [CHANNEL_TIMELINE, -owner];
  return kind === Kind[CHANNEL_FOLLOWERS] ? [CHANNEL_FOLLOWERS, owner] : undefined;
}

/** As `skein warm` takes them. A tag or a text id that was only ever read is not stored, and is left out. */
export async function namesOf(sql: Sql, ids: AppIds, lists: readonly ListRef[]): Promise<string[]> {
  const ofTexts = ids.areText ? lists.filter(hasAppOwner) : [];
  const texts = await ids.textsOf(ofTexts.map(({ owner }) => owner));
  const channels = await readChannels(
    sql,
    lists.flatMap((list) => channelOf(list)?.[1] ?? []),
  );
  return lists.flatMap((list) => {
    const [kind = nameOfKind(list.kind), channel] = channelOf(list) ?? [];
    const owner = ofTexts.includes(list) ? texts.get(list.owner) : String(list.owner);
    const name = channel === undefined ? owner : channels.get(channel)?.name;
    return name === undefined ? [] : `${kind}:${name}`;
  });
}
