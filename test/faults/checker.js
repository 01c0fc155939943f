// Holds one read to the history. It knows nothing of servers or faults.
//
// A read is {subject, query, start, end, body}. An entry is *sure* if it was there for the
// whole read, and *possible* if it may have been there at some moment of it. A page must show every
// sure entry in its range, nothing but possible ones, and all in order. So a read that overlaps no
// write has exactly one right answer.
import { memoize } from 'es-toolkit';

const isSure = ({ added, removed }, { start, end }) => added.end < start && !(removed?.start < end);

const isPossible = ({ added, removed }, { start, end }) =>
  added.start < end && !(removed?.end < start);

const candidatesOf = (entries, span) =>
  entries
    .filter((entry) => isPossible(entry, span))
    .map((entry) => ({ id: entry.id, position: entry.position, entry, sure: isSure(entry, span) }));

/** `ahead` are the candidates from the page's start on; `more` is whether it says any remain. */
function runFault(ahead, ids, count, more) {
  if (ids.length > count) return 'is too long';
  let at = 0;
  for (const id of ids) {
    let found = at;
    while (found < ahead.length && ahead[found].id !== id) found++;
    if (found === ahead.length) return `shows ${id}, which does not belong there`;
    const skipped = ahead.slice(at, found).find(({ sure }) => sure);
    if (skipped) return `lacks ${skipped.id}`;
    at = found + 1;
  }
  if (more && ids.length < count) return 'is short in mid-list';
  if (more) return at < ahead.length ? undefined : 'leads on past the end';
  const skipped = ahead.slice(at).find(({ sure }) => sure);
  return skipped && `lacks ${skipped.id}, and ends`;
}

function countFault(candidates, count) {
  const [least, most] = [candidates.filter(({ sure }) => sure).length, candidates.length];
  return count >= least && count <= most ? undefined : `counts ${count}, not ${least} to ${most}`;
}

function listFault(history, { subject, query, body }, span) {
  const { cursor, count, order } = query;
  const backward = cursor < -1;
  const upward = (order === 'asc') !== backward;
  const all = candidatesOf(history.entries(subject), span);
  if (!upward) all.reverse();
  const past = (position, pivot) => (upward ? position > pivot : position < pivot);
  const ahead = all.filter(({ position }) => cursor === -1 || past(position, Math.abs(cursor)));
  const ids = backward ? body.ids.toReversed() : body.ids;
  const cursors = [body.next_cursor, -body.previous_cursor];
  const [far, near] = backward ? cursors.reverse() : cursors;

  const fault = runFault(ahead, ids, count, far !== 0);
  if (fault) return fault;
  const miscount = countFault(all, body.total_count);
  if (miscount || ids.length === 0) return miscount;

  const standsOn = (position, id) => ahead.some((e) => e.position === position && e.id === id);
  const first = all.findIndex(({ id }) => id === ids[0]);
  const farIsRight = far === 0 || standsOn(far, ids.at(-1));
  const nearIsRight =
    near === 0
      ? !all.slice(0, first).some(({ sure }) => sure)
      : standsOn(near, ids[0]) && past(near, all[0].position);
  return farIsRight && nearIsRight ? undefined : 'has a wrong cursor';
}

/** A `whole` page is an array of statuses. */
export const idsIn = ({ whole, body }) => (whole ? body.map(({ id_str }) => id_str) : body.ids);

function timelineFault(candidates, read, span) {
  const { query, body, whole } = read;
  const { count, since_id = 0, max_id = 2n ** 63n } = query;
  const ahead = candidates
    .filter(({ id }) => BigInt(id) > BigInt(since_id) && BigInt(id) <= BigInt(max_id))
    .sort((a, b) => (BigInt(a.id) < BigInt(b.id) ? 1 : -1));
  if (whole) {
    // It does not say whether more remain, and unlike its ids it shows a delete at once.
    const standing = ahead.filter(({ entry }) => isPossible(entry, span));
    const ids = idsIn(read);
    const isFull = ids.length === count && standing.at(-1)?.id !== ids.at(-1);
    return runFault(standing, ids, count, isFull);
  }
  const more = body.next_max_id !== null;
  const fault = runFault(ahead, body.ids, count, more);
  if (fault || !more) return fault;
  return BigInt(body.next_max_id) === BigInt(body.ids.at(-1)) - 1n
    ? undefined
    : 'has a wrong next_max_id';
}

const naming = (history, name, user, span) =>
  candidatesOf(history.entries(name), span).filter(({ id }) => id === user);

const holds = (candidates) => candidates.some(({ sure }) => sure);

/** The mutes and blocks that may hide an author from a reader. */
const barsOf = (history, reader, author, span) => [
  ...naming(history, `mutes/${reader}`, author, span),
  ...naming(history, `blocks/${reader}`, author, span),
  ...naming(history, `blocks/${author}`, reader, span),
];

/** What `postsOf` gives for each author, less what the reader hides. */
function unhidden(history, reader, span, postsOf) {
  const authors = history.named('posts/').map((name) => name.split('/')[1]);
  const barsBy = memoize((author) => barsOf(history, reader, author, span));
  return authors.flatMap((author) =>
    postsOf(author, history.entries(`posts/${author}`)).flatMap((post) => {
      const { repostOf } = post.entry;
      const hiding = [...barsBy(author), ...(repostOf ? barsBy(repostOf.author) : [])];
      return holds(hiding) ? [] : { ...post, sure: post.sure && hiding.length === 0 };
    }),
  );
}

/**
 * Others' posts are due at and below `poll_since_id`, or the `vouched` one of a poll's first page,
 * and imported ones once the import has ended. Their deletes are due once a later post is. After
 * `drained`, everything is due. A post that is `only` in a channel is like another's to its author.
 */
function homeCandidates(history, read, reader, span) {
  const polls = [read.body.poll_since_id ?? 0, read.vouched ?? 0].map(BigInt);
  const isDue = ({ id, imported, added }) =>
    imported ? added.end < span.start : read.drained || polls.some((poll) => BigInt(id) <= poll);
  const authors = history.named('posts/');
  const begun = (name) =>
    history.entries(name).filter(({ added, imported }) => added.start < span.end && !imported);
  const lastDue = Math.max(...authors.flatMap(begun).map((e) => (isDue(e) ? e.added.start : 0)));
  const delivery = read.drained ? span : { ...span, start: Math.min(span.start, lastDue) };

  const memberships = memoize((channel) => naming(history, `members/${channel}`, reader, span));

  return unhidden(history, reader, span, (author, entries) => {
    const isOwn = ({ only }) => author === reader && !only;
    const follows = naming(history, `friends/${reader}`, author, span);
    const delivered = candidatesOf(
      entries.filter((entry) => !isOwn(entry)),
      delivery,
    ).flatMap((post) => {
      const { only, channel, removed } = post.entry;
      const ways = [...(only ? [] : follows), ...(channel ? memberships(channel) : [])];
      const sure = holds(ways) && isDue(post.entry) && !(removed?.start < span.end);
      return ways.length === 0 ? [] : { ...post, sure };
    });
    return [...candidatesOf(entries.filter(isOwn), span), ...delivered];
  });
}

/** A `closed` channel is refused to all but its followers. */
function channelFault(history, read, span) {
  const [, channel, viewer] = read.subject.split('/');
  const memberships = naming(history, `members/${channel}`, viewer, span);
  if (read.refused) return holds(memberships) ? 'lacks what is open to its viewer' : undefined;
  if (read.closed && memberships.length === 0) return 'shows what is closed to its viewer';
  const inside = (_, entries) =>
    candidatesOf(
      entries.filter((e) => e.channel === channel),
      span,
    );
  return timelineFault(unhidden(history, viewer, span, inside), read, span);
}

/** Of a read that `viewer` made of something of `host`'s, and that was `refused` or not. */
function accessFault(history, { host, viewer, refused }, span) {
  const [protection, follows, blocks] = [
    ['protected', host],
    ['followers', viewer],
    ['blocks', viewer],
  ].map(([kind, user]) => naming(history, `${kind}/${host}`, user, span));
  if (refused) {
    const mayBeClosed = blocks.length > 0 || (protection.length > 0 && !holds(follows));
    return mayBeClosed ? undefined : 'lacks what is open to its viewer';
  }
  const isClosed = holds(blocks) || (holds(protection) && follows.length === 0);
  return isClosed ? 'shows what is closed to its viewer' : undefined;
}

/** Of a subject that has one entry at a time. */
const valueFault = (history, name, value, span) =>
  naming(history, name, value, span).length > 0 ? undefined : `shows ${value} as ${name}`;

/** `on` says that the subject has this user. */
function flagFault(history, name, user, on, span) {
  const found = naming(history, name, user, span);
  if (on) return found.length > 0 ? undefined : `shows ${user} in ${name}`;
  return holds(found) ? `lacks ${user} in ${name}` : undefined;
}

const userFault = (history, { id_str: id, ...user }, span) =>
  valueFault(history, `name/${id}`, user.screen_name, span) ??
  flagFault(history, `protected/${id}`, id, user.protected, span) ??
  countFault(candidatesOf(history.entries(`followers/${id}`), span), user.followers_count);

function statusFault(history, status, viewer, span) {
  const { id_str: id } = status;
  const fault = (kind, count) =>
    countFault(candidatesOf(history.entries(`${kind}/${id}`), span), count);
  return (
    fault('likers', status.favorite_count) ??
    fault('replies', status.reply_count) ??
    valueFault(history, `text/${id}`, status.text, span) ??
    flagFault(history, `likers/${id}`, viewer, status.favorited, span) ??
    userFault(history, status.user, span)
  );
}

/** Replies reach it in the background, but a delete or a block takes them out at once. */
function mentionsFault(history, statuses, host, span) {
  const stray = statuses.find(
    ({ id_str: id, in_reply_to_status_id_str: parent, user }) =>
      naming(history, `replies/${parent}`, id, span).length === 0 ||
      holds(naming(history, `blocks/${host}`, user.id_str, span)),
  );
  return stray && `shows ${stray.id_str}, which does not belong there`;
}

/** What is wrong with the read, in words; undefined if nothing is. */
export function faultOf(history, read) {
  const span = { start: read.start, end: read.end };
  const [kind, owner] = read.subject.split('/');
  if (kind === 'channel') return channelFault(history, read, span);
  const trespass = read.viewer && accessFault(history, read, span);
  if (trespass || read.refused) return trespass;
  if (kind === 'user') return userFault(history, read.body, span);
  if (kind === 'mentions') return mentionsFault(history, read.body, owner, span);
  const statuses = kind === 'status' || (kind === 'pinned' && read.whole) ? [read.body].flat() : [];
  const wrong = statuses.map((one) => statusFault(history, one, read.viewer, span)).find(Boolean);
  if (wrong || kind === 'status') return wrong;
  if (kind === 'home') return timelineFault(homeCandidates(history, read, owner, span), read, span);
  if (!['posts', 'replies', 'pinned'].includes(kind)) return listFault(history, read, span);
  const entries = history.entries(read.subject).filter(({ only }) => !only);
  return timelineFault(candidatesOf(entries, span), read, span);
}
