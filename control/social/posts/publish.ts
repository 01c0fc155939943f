import { ApiError, forbidden, notFound } from '../../base/errors.js';
import { attempt } from '../../store/log/commit.js';
import { channelsNamedBy, placePost } from '../channels/placing.js';
import type { Write } from '../writes/write.js';
import { keyUseName, type KeyedRequest } from './idempotency.js';
import type { Ledger } from './ledger.js';
import { rootOf, type Post, type PostContent } from './post.js';

export interface Submission {
  content: PostContent;
  keyed?: KeyedRequest;
  /** Set if the caller may read, and so answer, no posts but the author's own. */
  readsOwnOnly?: boolean;
  /** Set if the caller may bring channels into being. */
  byService?: boolean;
  /** Its time, if it is back-dated. */
  pastMs?: number;
}

const conflict = (message: string): ApiError => new ApiError(409, 187, message);

export const keyInUse = (): ApiError => conflict('That idempotency key was used for another post.');

const threadOf = (parent?: Post) =>
  parent && { replyToUser: parent.author, conversationId: rootOf(parent) };

/** As far as the request tells how it was. */
function deletedPost(ledger: Ledger, content: PostContent, id: bigint): Post {
  const parent = parentOf(ledger, content);
  const placed = attempt(() => placePost(ledger.channels, content, parent));
  return { ...content, ...threadOf(parent), ...('value' in placed && placed.value), id };
}

/** What an earlier request with the same key or external id made. */
function earlierPost(ledger: Ledger, { content, keyed }: Submission): Post | undefined {
  const use = keyed && ledger.keyUse(keyed);
  // A repeat must not bring back a post that was deleted since, and still answers as before.
  if (use) return ledger.post(use.postId) ?? deletedPost(ledger, content, use.postId);
  return content.externalId === undefined ? undefined : ledger.byExternalId(content.externalId);
}

function checkReply(ledger: Ledger, { content, readsOwnOnly }: Submission): void {
  const { author, replyTo } = content;
  if (replyTo === undefined) return;
  if (!ledger.isShown(replyTo)) throw notFound('The status being replied to was not found.', 144);
  if (readsOwnOnly && ledger.post(replyTo)?.author !== author) {
    throw forbidden("A user's token reads, and so answers, only that user's own posts.");
  }
  ledger.mustReach({ id: replyTo, user: author });
}

const parentOf = (ledger: Ledger, { replyTo }: PostContent): Post | undefined =>
  replyTo === undefined ? undefined : ledger.post(replyTo);

function checkChannels(ledger: Ledger, { content, byService = false }: Submission): void {
  for (const name of content.channels ?? []) {
    ledger.channels.mustAdmit(name, byService);
    ledger.mustBeLetIn(name, content.author);
  }
  placePost(ledger.channels, content, parentOf(ledger, content));
}

function check(ledger: Ledger, submissions: readonly Submission[]): void {
  const requests = new Map<string, string>();
  const authors = new Map<bigint, bigint>();
  for (const submission of submissions) {
    const { keyed, content, pastMs } = submission;
    // A repeat answers with the stored post, which one who has left its channel may not see.
    const stored = earlierPost(ledger, submission);
    if (stored?.author === content.author && ledger.post(stored.id)?.closedIn !== undefined) {
      for (const name of stored.channels ?? []) ledger.mustBeLetIn(name, content.author);
    }
    if (keyed) {
      const earlier = ledger.keyUse(keyed)?.request ?? requests.get(keyUseName(keyed));
      if (earlier !== undefined && earlier !== keyed.request) {
        throw keyInUse();
      }
      requests.set(keyUseName(keyed), keyed.request);
      if (earlier !== undefined) continue;
    }
    const { externalId, author } = content;
    if (externalId !== undefined) {
      const holder = ledger.byExternalId(externalId)?.author ?? authors.get(externalId);
      if (holder !== undefined && holder !== author) {
        throw conflict(`external_id ${externalId} belongs to another user's post.`);
      }
      authors.set(externalId, author);
      if (holder !== undefined) continue;
    }
    checkReply(ledger, submission);
    checkChannels(ledger, submission);
    if (pastMs !== undefined && ledger.pastIds.leftAt(pastMs) < submissions.length) {
      throw conflict('Too many posts have that created_at, to the millisecond.');
    }
  }
}

function add(ledger: Ledger, { content, pastMs }: Submission): Post {
  const parent = parentOf(ledger, content);
  const placed = {
    ...content,
    ...threadOf(parent),
    ...placePost(ledger.channels, content, parent),
  };
  return pastMs === undefined ? ledger.publish(placed) : ledger.backdate(placed, pastMs);
}

function publish(ledger: Ledger, submission: Submission): Post {
  const { keyed } = submission;
  const post = earlierPost(ledger, submission) ?? add(ledger, submission);
  if (keyed && !ledger.keyUse(keyed)) ledger.useKey(keyed, post);
  return post;
}

const weightOf = ({ text, data = '', mentions, channels = [] }: PostContent): number =>
  1 + (text.length + data.length) / 1000 + (mentions.length + channels.length) / 4;

/** Publishes all, in order, or none. */
export function publishPosts(submissions: readonly Submission[]): Write<Post[]> {
  const contents = submissions.map(({ content }) => content);
  const authors = contents.map(({ author }) => author);
  const parents = contents.flatMap(({ replyTo: id, author: user }) =>
    id === undefined ? [] : { id, user },
  );
  return {
    weight: contents.reduce((sum, content) => sum + weightOf(content), 0),
    authors,
    posts: parents.map(({ id }) => id),
    shown: parents,
    channels: contents.flatMap((content) =>
      channelsNamedBy(content).map((name) => ({ name, author: content.author })),
    ),
    externalIds: contents.flatMap(({ externalId }) => externalId ?? []),
    keys: submissions.flatMap(({ keyed }) => keyed ?? []),
    pastTimes: submissions.flatMap(({ pastMs }) => pastMs ?? []),
    apply({ ledger }) {
      ledger.mustBeActive(authors);
      check(ledger, submissions);
      return submissions.map((submission) => publish(ledger, submission));
    },
  };
}
