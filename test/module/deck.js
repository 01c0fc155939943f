// Cards and journals in a rig's cache, written by the test in the service's place.
import { packCard } from '../../dist/api/cards/card.js';
import { addon } from '../../dist/base/addon.js';
import { memcachedCommand } from '../harness/memcached.js';
import { HANDED_OVER, startRig } from './rig.js';

export const LAYOUT = 77;
export const SERVICE = 'service';

export const u64s = (ids) => BigUint64Array.from(ids, BigInt);
const bytesOf = (ids) => Buffer.from(u64s(ids).buffer);
const big = (id) => (id === undefined ? undefined : BigInt(id));

/** `name` is as in "Cp:10". */
export function keyOf(name) {
  const [kind, owner] = name.split(':');
  return { kind, owner: BigInt(owner) };
}

export const postCard = (author, text, { original, basis = 0 } = {}) => ({
  words: [basis, author, original].map(big),
  parts: ['{"text":', JSON.stringify(text)],
});
export const userCard = (bits = 0, name = '') => ({ bits, words: [0n], parts: ['{}', name] });
export const viewerCard = (blockers = []) => ({ words: [0n], parts: ['', '', u64s(blockers)] });
export const circleCard = (users = []) => ({ parts: [u64s(users)] });

const entriesOf = (keys) =>
  Buffer.concat(keys.map((key) => addon.hashOwners(key, u64s([key.owner]))));
export const entriesFor = (names) => entriesOf(names.map(keyOf));

/** As nginx-module/ngx_http_skein_journal.h has it. */
export const packJournal = (epoch, cut = 0, names = []) =>
  Buffer.concat([bytesOf([0x4a01, epoch, cut]), entriesFor(names)]);

const journalKey = ({ generation }) => `sk1:${generation.toString(16).padStart(16, '0')}:Cj:0`;

const storeAt = (node, verb, bytes) =>
  memcachedCommand(
    node.target,
    `${verb} ${journalKey(node)} 0 0 ${bytes.length}\r\n${bytes.toString('latin1')}\r\n`,
  );

/** A rig whose trust state names a layout, and whose nodes each have an empty journal. */
export async function startDeck(t, options) {
  const rig = await startRig(t, { layout: LAYOUT, ...options });
  const deck = {
    rig,
    node: rig.nodes[0],
    journal: (bytes, node = deck.node) => storeAt(node, 'set', bytes),
    endJournal: (node = deck.node) =>
      memcachedCommand(node.target, `delete ${journalKey(node)}\r\n`),

    /** Stores cards by name, and tells no journal. */
    put: (cards, layout = LAYOUT) =>
      Promise.all(
        Object.entries(cards).map(([name, card]) =>
          rig.set(keyOf(name), packCard(keyOf(name), layout, 1, card)),
        ),
      ),

    async drop(name) {
      for (const { node, key } of rig.place(keyOf(name)))
        await memcachedCommand(node.target, `delete ${key}\r\n`);
    },

    /** As a writer does. */
    async change(cards) {
      await deck.put(cards);
      await deck.announce(Object.keys(cards).map(keyOf));
    },

    async announce(keys) {
      for (const node of rig.nodes) {
        const here = keys.filter((key) => rig.place(key).some((place) => place.node === node));
        await storeAt(node, 'append', entriesOf(here));
      }
    },

    /** The texts of a page of posts, any other page as it is, or SERVICE. */
    async get(route, options) {
      const { status, json } = await rig.http.get(`/1.1/${route}`, options);
      if (status === HANDED_OVER) return SERVICE;
      return Array.isArray(json) ? json.map(({ text }) => text) : json;
    },

    lookUp: (ids, options) => deck.get(`statuses/lookup.json?id=${ids}`, options),

    /** Runs `action` once, after memcached has answered a get and before the module hears. */
    after(name, action) {
      for (const node of rig.nodes)
        node.reply = async (text, { command }) => {
          if (!command.includes(`:${name} `)) return text;
          node.reply = (same) => same;
          await action();
          return text;
        };
    },
  };
  for (const node of rig.nodes) await deck.journal(packJournal(1), node);
  return deck;
}
