import { namedUser, userInPath } from './graph.js';
import type { Operation, Operations } from './operation.js';
import { about, choice, count, flag, id, list, object, ref, text, type Fields } from './shapes.js';

const mode = { 'tweet_mode?': about(text, '"extended" adds full_text.') };
const idempotencyKey = { ...text, minLength: 1, maxLength: 255 };
const statuses = list(ref('Status'));

const newPost = {
  'status?': about({ ...text, maxLength: 5000 }, 'Needed unless there is an external_id.'),
  'in_reply_to_status_id?': id,
  'visibility?': about(text, 'public or unlisted. Any other is refused: no post is private.'),
  'external_id?': id,
  'data?': about({}, "The application's own JSON, up to 4 KiB. A string is read as JSON text."),
};

const prefer = {
  'Prefer?': about(text, '"respond-async" asks for a 202. Ignored where no broker is set.'),
};

const queued = {
  202: {
    description: 'The broker has it. The URL tells its outcome.',
    headers: { Location: { schema: text }, 'Preference-Applied': { schema: text } },
    content: { 'application/json': { schema: ref('Outcome') } },
  },
};

const range = {
  'count?': count(20, 200),
  'since_id?': about(id, 'Exclusive.'),
  'max_id?': about(id, 'Inclusive.'),
  'exclude_replies?': flag,
  'include_rts?': { ...flag, default: true },
};

const lookup: Operation = {
  summary: 'Several posts',
  access: 'reader',
  params: { 'id?': list(id, 100), 'external_id?': list(id, 100), ...mode },
  reply: statuses,
};

function onePost(stem: string, summary: string): Operations {
  const reply = ref('Status');
  return {
    [`${stem}.json`]: { summary, params: { 'id?': id, 'external_id?': id, ...mode }, reply },
    [`${stem}/{id}.json`]: { summary, params: { id, ...mode }, reply },
  };
}

const timeline = (name: string, summary: string, own: Fields, access?: 'user'): Operations => ({
  [`GET /1.1/statuses/${name}.json`]: {
    summary,
    access,
    params: { ...own, ...range, ...mode },
    reply: statuses,
  },
  [`GET /1.1/statuses/${name}/ids.json`]: {
    summary: `${summary}, as ids`,
    access,
    params: { ...own, ...range },
    reply: ref('TimelinePage'),
    conditional: true,
  },
});

const feed = (format: string): Operation => ({
  summary: "A user's newest posts as a feed, if reads are public",
  access: 'none',
  params: userInPath,
  headers: { 'If-Modified-Since?': text },
  reply: text,
  type: `application/${format}+xml`,
  conditional: true,
});

const hubForm = object({
  'hub.mode': choice('subscribe', 'unsubscribe', 'publish'),
  'hub.topic?': about(text, 'Needed to subscribe or unsubscribe, as is hub.callback.'),
  'hub.callback?': text,
  'hub.lease_seconds?': { type: 'integer', minimum: 0 },
  'hub.secret?': about(text, 'Under 200 bytes.'),
  'hub.verify?': choice('sync', 'async'),
  'hub.verify_token?': text,
  'hub.url?': about(text, 'The topic that a publisher has changed.'),
});

export const postOperations: Operations = {
  'POST /1.1/statuses/update.json': {
    summary: 'Post',
    params: { ...newPost, ...mode },
    headers: { 'Idempotency-Key?': idempotencyKey, ...prefer },
    reply: ref('Status'),
    responses: queued,
  },
  'POST /1.1/statuses/batch.json': {
    summary: 'Post for several users, all or nothing',
    access: 'service',
    params: {
      posts: list(object({ user_id: id, ...newPost, 'idempotency_key?': idempotencyKey }), 1000),
      ...mode,
    },
    headers: prefer,
    reply: object({ results: statuses }),
    responses: queued,
  },
  'GET /1.1/statuses/outcome/{ticket}.json': {
    summary: 'What became of a post or a batch that was answered 202',
    access: 'token',
    params: { ticket: text, ...mode },
    reply: ref('Outcome'),
  },
  'GET /1.1/statuses/lookup.json': lookup,
  'POST /1.1/statuses/lookup.json': lookup,
  ...onePost('GET /1.1/statuses/show', 'One post'),
  ...onePost('POST /1.1/statuses/destroy', 'Delete a post'),
  ...onePost('POST /1.1/statuses/retweet', 'Repost'),
  ...onePost('POST /1.1/statuses/unretweet', 'Undo a repost'),
  ...timeline('home_timeline', "The caller's home", {}, 'user'),
  ...timeline('user_timeline', "A user's posts", namedUser),
  'GET /1.1/statuses/mentions_timeline.json': {
    summary: 'Posts that mention the caller',
    access: 'user',
    params: { ...range, ...mode },
    reply: statuses,
  },
  'GET /1.1/statuses/home_timeline/stream': {
    summary: "The caller's home as server-sent events",
    access: 'stream',
    params: { 'since_id?': id },
    headers: { 'Last-Event-ID?': about(id, 'Overrides since_id.') },
    reply: about(text, 'Events: "ready" with since_id, "message" with a Status, and "delete".'),
    type: 'text/event-stream',
  },
  'GET /feeds/{user}.atom': feed('atom'),
  'GET /feeds/{user}.rss': feed('rss'),
  'POST /hub': {
    summary: 'WebSub: subscribe, unsubscribe or publish',
    access: 'none',
    body: { 'application/x-www-form-urlencoded': hubForm },
    reply: text,
    status: 202,
    type: 'text/plain',
    responses: {
      204: { description: 'Published, or confirmed at once under hub.verify=sync.' },
      default: { $ref: '#/components/responses/TextFailure' },
    },
  },
};
