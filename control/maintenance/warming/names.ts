// What an operator calls the lists and timelines that can be warmed.
import { invalid, missing } from '../../base/errors.js';
import { channelId, isChannelSource, sourceOf } from '../../social/channels/names.js';
import { readChannels } from '../../social/channels/store.js';
import { InnerKind, Kind, kindByName, nameOfKind, type ListRef } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';

const CHANNEL_TIMELINE = 'channel-timeline';
const CHANNEL_FOLLOWERS = 'channel-followers';

/** These go by a channel's name, in place of an owner's id. */
export const CHANNEL_KINDS = [CHANNEL_TIMELINE, CHANNEL_FOLLOWERS];

export const isWarmedKind = (name: string): boolean =>
  CHANNEL_KINDS.includes(name) || kindByName(name) !== undefined;

interface Named {
  /** It has passed `isWarmedKind`. */
  kind: string;
  owner_id?: bigint;
  channel?: string;
}

/** `place` is that of the item, for a message. */
export function listNamed({ kind, owner_id: owner, channel }: Named, place: string): ListRef {
  if (!CHANNEL_KINDS.includes(kind)) {
    if (channel !== undefined)
      throw invalid(`${place}channel is only for ${CHANNEL_KINDS.join(' and ')}.`);
    if (owner === undefined) throw missing(`${place}owner_id`);
    return { kind: kindByName(kind) as string, owner };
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

/** As `skein warm` takes them. A tag that was read but never used has no stored name, and is left out. */
export async function namesOf(sql: Sql, lists: readonly ListRef[]): Promise<string[]> {
  const channels = await readChannels(
    sql,
    lists.flatMap((list) => channelOf(list)?.[1] ?? []),
  );
  return lists.flatMap((list) => {
    const [kind, id] = channelOf(list) ?? [];
    if (id === undefined) return `${nameOfKind(list.kind)}:${list.owner}`;
    const name = channels.get(id)?.name;
    return name === undefined ? [] : `${kind}:${name}`;
  });
}
