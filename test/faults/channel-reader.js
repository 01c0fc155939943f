import assert from 'node:assert/strict';
import { succeeded } from '../harness/graph.js';
import { timedRead } from './readers.js';
import { CHANNELS, CLOSED, USERS } from './writers.js';

const TIMELINES = CHANNELS.flatMap((channel) => USERS.map((user) => [channel, user]));

/** Reads channels as their followers and as others, and records it in the history, refusals included. */
export class ChannelReader {
  constructor({ site, history, tally }, random) {
    Object.assign(this, { site, history, tally, random });
  }

  step() {
    const { random } = this;
    if (random.chance(0.2)) return this.#members(random.pick(CHANNELS));
    return this.#timeline(...random.pick(TIMELINES), random.pick([3, 8, 30]));
  }

  async readEverything() {
    for (const channel of CHANNELS) assert.ok(await this.#members(channel), channel);
    for (const [channel, as] of TIMELINES)
      assert.ok(await this.#timeline(channel, as, 200), channel);
  }

  #members(channel) {
    const query = { channel, count: 20, cursor: -1, stringify_ids: true };
    return this.#read(`members/${channel}`, 'followers/ids', { as: 'service', query });
  }

  #timeline(channel, as, count) {
    const options = { as, query: { channel, count } };
    return this.#read(`channel/${channel}/${as}`, 'timeline/ids', options, channel === CLOSED);
  }

  async #read(subject, route, options, closed = false) {
    const { reply, ...read } =
      (await timedRead(this, `/1.1/channels/${route}.json`, options)) ?? {};
    if (!reply) return false;
    const refused = closed && reply.status === 403;
    if (refused) this.tally('reads of outsiders');
    else succeeded(reply);
    const { query } = options;
    this.history.noteRead({ subject, query, body: reply.json, ...read, closed, refused });
    return true;
  }
}
