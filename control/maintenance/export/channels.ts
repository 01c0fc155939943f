import { readChannels, type Channel } from '../../social/channels/store.js';
import { KINDS } from '../../store/lists/kinds.js';
import type { Sql } from '../../store/sql/pool.js';
import { edgesInOrder } from './follow-order.js';

/** The follows of channels that are shown, in an order that keeps each user's and each channel's. */
export async function* scanChannelFollows(sql: Sql) {
  const [follows, followers] = [KINDS['channel-follows'], KINDS['channel-followers']];
  for await (const pairs of edgesInOrder(sql, follows, followers)) {
    const channels = await readChannels(
      sql,
      pairs.map(([, id]) => BigInt(id)),
    );
    yield pairs.map(([user, id, createdMs]) => {
      return { user, channel: channels.get(BigInt(id)) as Channel, createdMs };
    });
  }
}
