// An account that was open and is now protected, those around it, a closed channel, curated lists,
// and the marks of their secrets.
import { issueTicket } from '../../../dist/delivery/broker/ticket.js';
import { succeeded } from '../../harness/graph.js';
import { drained } from '../../harness/posts.js';

// Too long for a count or a position to be taken for one.
const user = (number) => String(700_000_000_000_000 + number);

export const [OWNER, FOLLOWER, STRANGER, REQUESTER, BLOCKED] = [1, 2, 3, 4, 5].map(user);
/** Open, and followed by everybody. It has liked and reposted a post of the owner's. */
export const HOST = user(6);
/** Protected too, and followed by the owner alone. */
export const TWIN = user(7);
/** Follows the owner and is followed back, and everybody follows it. */
export const KNOWN = user(8);
// No call names these, so nothing but the owner's lists, or the club, can tell of them.
const [FAN, FRIEND, ADMIRER, SHARER, ASKER, MUTED, SHUNNED, POET, MEMBER, ...LISTED] = Array.from(
  { length: 11 },
  (_, index) => user(11 + index),
);

export const NAMES = {
  [OWNER]: 'owner',
  [FOLLOWER]: 'follower',
  [STRANGER]: 'stranger',
  [REQUESTER]: 'requester',
  [BLOCKED]: 'blocked',
  [HOST]: 'host',
  [TWIN]: 'twin',
};

const actingFor = (id) => ({ as: 'service', headers: { 'x-skein-user': id } });

/** Each viewer's user, and the options of its requests. */
export const VIEWERS = {
  none: { options: {} },
  stranger: { id: STRANGER, options: { as: STRANGER } },
  requester: { id: REQUESTER, options: { as: REQUESTER } },
  blocked: { id: BLOCKED, options: { as: BLOCKED } },
  'service for a stranger': { id: STRANGER, options: actingFor(STRANGER) },
  follower: { id: FOLLOWER, options: { as: FOLLOWER } },
  owner: { id: OWNER, options: { as: OWNER } },
  service: { options: { as: 'service' } },
};

export const INSIDERS = ['follower', 'owner', 'service'];

/** A closed channel. The stranger has left it, and the follower and the blocked were never in it. */
export const CLUB = 'group:club';
export const MEMBERS = ['requester', 'owner'];
export const CLUB_READERS = [...MEMBERS, 'service'];
/** Everybody follows it, and the posts of the owner and of the club have its hashtag. */
export const TAG = 'tag:open';

const AUDIENCE = [FOLLOWER, STRANGER, REQUESTER, BLOCKED];
export const MENTION_ALL = AUDIENCE.map((id) => `@${NAMES[id]}`).join(' ');
/** And of the members, the owner. */
export const MENTION_OUTSIDERS = '@follower @stranger @blocked @owner';

/** The names of the marks of posts, as a page of statuses or of ids has them. */
export const whole = (...posts) =>
  posts.flatMap((post) => ['id', 'external', 'text', 'data'].map((part) => `${post}.${part}`));
export const ids = (...posts) => posts.flatMap((post) => [`${post}.id`, `${post}.external`]);

export class World {
  /** By name: {id, external}, or for a repost {id, by}. */
  posts = {};
  /** By name: {list_id, name, mode}. */
  lists = {};
  /** By name: {text, readers}. */
  marks = new Map();
  #externals = 800_000_000_000_000;

  constructor(stack) {
    this.stack = stack;
  }

  /** Through a service token, which no value of `reads` holds back. */
  async act(id, route, form) {
    const reply = await this.stack.direct.post(`/1.1/${route}.json`, { ...actingFor(id), form });
    return succeeded(reply).json;
  }

  #mark(name, text, readers = INSIDERS) {
    this.marks.set(name, { text, readers });
  }

  async post(name, author, form) {
    const { id_str: id } = await this.act(author, 'statuses/update', { status: name, ...form });
    return (this.posts[name] = { id, external: form?.external_id }).id;
  }

  async secret(name, { author = OWNER, tag = '#open', mentions = '', readers, ...form } = {}) {
    const external = String(this.#externals++);
    const [text, data] = [`text-of-${name}-only`, `data-of-${name}-only`];
    const status = `${text} ${tag} ${mentions}`;
    const content = { status, data: `["${data}"]`, external_id: external };
    const id = await this.post(name, author, { ...content, ...form });
    for (const [part, mark] of Object.entries({ id, external, text, data })) {
      this.#mark(`${name}.${part}`, mark, readers);
    }
    return id;
  }

  /** By default by the host, so that the channel alone keeps it from anybody. */
  inClub(name, form) {
    return this.secret(name, { author: HOST, channels: CLUB, readers: CLUB_READERS, ...form });
  }

  async #repost(name, by, id, readers) {
    this.posts[name] = { id: (await this.act(by, 'statuses/retweet', { id })).id_str, by };
    this.#mark(`${name}.id`, this.posts[name].id, readers);
  }

  async #relate(route, pairs) {
    await Promise.all(pairs.map(([by, user_id]) => this.act(by, route, { user_id })));
  }

  async #subscribe(verb, channel, users) {
    await Promise.all(users.map((id) => this.act(id, `channels/${verb}`, { channel })));
  }

  /** While the account is open, all four follow it, and the stranger is in the club. */
  async open() {
    for (const [id, screen_name] of Object.entries(NAMES)) {
      await this.act(id, 'account/update_profile', { screen_name });
    }
    await this.#relate('friendships/create', [
      ...[...AUDIENCE, FAN, KNOWN].map((id) => [id, OWNER]),
      ...[...AUDIENCE, OWNER].flatMap((id) => [HOST, KNOWN].map((other) => [id, other])),
      ...[FRIEND, TWIN].map((id) => [OWNER, id]),
    ]);
    await this.act(TWIN, 'account/update_profile', { protected: true });
    await this.act(OWNER, 'mutes/users/create', { user_id: MUTED });

    const topic = await this.post('topic', HOST, { status: '#open' });
    await this.secret('answer', { in_reply_to_status_id: topic });
    await this.#repost('repost', OWNER, topic);
    const early = await this.secret('early', { mentions: MENTION_ALL });
    await this.post('comment', HOST, { in_reply_to_status_id: early });
    for (const by of [HOST, STRANGER, ADMIRER])
      await this.act(by, 'favorites/create', { id: early });
    // Reposts of a protected post are shown to nobody.
    const reposters = { byHost: HOST, byStranger: STRANGER, byRequester: REQUESTER };
    for (const [name, by] of Object.entries(reposters)) await this.#repost(name, by, early, []);
    await this.act(SHARER, 'statuses/retweet', { id: early });
    await this.act(OWNER, 'favorites/create', {
      id: await this.secret('liked', { author: POET, tag: '' }),
    });
    await this.#subscribe('follow', TAG, [...AUDIENCE, OWNER]);
    await this.#foundClub();
    await this.#makeLists();

    for (const [name, id] of Object.entries({ FAN, FRIEND, ADMIRER, SHARER })) this.#mark(name, id);
    for (const [name, id] of Object.entries({ ASKER, MUTED, SHUNNED })) {
      this.#mark(name, id, ['owner']);
    }
    this.ticket = await this.#ticketOf(early);
    await drained(this.stack);
  }

  async #foundClub() {
    await this.act(HOST, 'channels/update', { channel: CLUB, closed: true });
    await this.#subscribe('follow', CLUB, [HOST, OWNER, REQUESTER, STRANGER, MEMBER]);
    this.#mark('MEMBER', MEMBER, CLUB_READERS);
    const inside = await this.inClub('inside', { mentions: MENTION_OUTSIDERS });
    // A reply needs no naming of the channel.
    const reply = { author: OWNER, channels: undefined, in_reply_to_status_id: inside };
    const answer = await this.inClub('insideAnswer', reply);
    await this.inClub('aside', { in_reply_to_status_id: this.posts.topic.id });
    const byLeaver = await this.inClub('byLeaver', { author: STRANGER });
    const likes = [
      [HOST, inside],
      [STRANGER, inside],
      [HOST, byLeaver],
      [MEMBER, answer],
    ];
    for (const [by, id] of likes) await this.act(by, 'favorites/create', { id });
  }

  async #list(key, owner, mode, members) {
    const name = `name-of-${key}-only`;
    const { id_str: list_id } = await this.act(owner, 'lists/create', { name, mode });
    await this.act(owner, 'lists/members/create_all', { list_id, user_id: members.join() });
    return (this.lists[key] = { list_id, name, mode, member: members[0] });
  }

  async #makeLists() {
    await this.#list('hosted', HOST, 'public', [OWNER, HOST]);
    // A public list is as open as its owner.
    const readersOf = { private: ['owner', 'service'], public: INSIDERS };
    for (const [index, [mode, readers]] of Object.entries(readersOf).entries()) {
      const author = LISTED[index];
      this.#mark(`${mode}.name`, (await this.#list(mode, OWNER, mode, [author])).name, readers);
      this.#mark(`${mode}.member`, author, readers);
      await this.secret(`${mode}Listed`, { author, tag: '', readers });
    }
  }

  /** As a broker's worker would have left it. */
  async #ticketOf(post) {
    const { id, text } = issueTicket(this.stack.secret, BigInt(OWNER));
    await this.stack.sql('INSERT INTO post_outcomes (ticket, created_ms, post_ids) VALUES (?)', [
      [Buffer.from(id, 'hex'), Date.now(), post],
    ]);
    return text;
  }

  async close() {
    await this.act(OWNER, 'account/update_profile', { protected: true });
    await this.act(OWNER, 'followers/destroy', { user_id: REQUESTER });
    await this.seat();
    await this.act(ASKER, 'friendships/create', { user_id: OWNER });
    await this.act(OWNER, 'blocks/create', { user_id: SHUNNED });
    await this.secret('late', { mentions: MENTION_ALL });
    await this.secret('lateAnswer', { in_reply_to_status_id: this.posts.topic.id });
    await this.inClub('lateInside', { mentions: MENTION_OUTSIDERS });
    // The newest id is every home's poll_since_id, whoever posted it.
    await this.post('last', HOST);
    await drained(this.stack);
  }

  /** Puts each viewer in its place, whatever blocks, mutes and follows it has made since. */
  async seat() {
    const pairs = [...AUDIENCE, OWNER].flatMap((id) => [OWNER, HOST].map((other) => [id, other]));
    const others = pairs.filter(([id, other]) => id !== other);
    await this.#relate('blocks/destroy', others);
    await this.#relate('mutes/users/destroy', others);
    await this.#relate('blocks/create', [[OWNER, BLOCKED]]);
    await this.#relate('friendships/destroy', [[STRANGER, OWNER]]);
    await this.#relate(
      'friendships/create',
      others.filter(([id, other]) => other === HOST || [FOLLOWER, REQUESTER].includes(id)),
    );
    await this.#relate('friendships/accept', [[OWNER, FOLLOWER]]);
    await this.#subscribe('follow', CLUB, [OWNER, REQUESTER]);
    await this.#subscribe('unfollow', CLUB, [STRANGER]);
  }

  /** The names of the marks in a text. */
  marksIn(text) {
    // An open reply says what it answers, as its author meant it to.
    const told = text.replace(/"(in_reply_to_status_id|conversation_id)(_str)?":"?\d+/g, '');
    return [...this.marks].filter(([, mark]) => told.includes(mark.text)).map(([name]) => name);
  }
}
