import {
  about,
  choice,
  flag,
  id,
  list,
  numericId,
  object,
  orNull,
  ref,
  text,
  whole,
} from './shapes.js';

const cursor = { type: 'string', pattern: '^-?[0-9]+$' };
const xml = (name: string) => ({ xml: { name } });

export const identity = {
  id: about(numericId, 'JavaScript rounds it past 2^53: read id_str.'),
  id_str: id,
  screen_name: orNull(text),
  name: orNull(text),
};

const user = { ...identity, followers_count: whole, friends_count: whole, statuses_count: whole };

const errors = list(object({ code: whole, message: text }));

export const publicSchemas = {
  Errors: object({ errors }),
  XmlErrors: {
    ...xml('errors'),
    ...object({ error: about(text, 'The message. Its attribute "code" has the code.') }),
  },
  User: object(user),
  RelatedUser: object({ ...user, 'following?': flag, 'blocking?': flag, 'muting?': flag }),
  Status: object({
    id: identity.id,
    id_str: id,
    created_at: about(text, 'As in "Wed Oct 10 20:19:24 +0000 2018".'),
    text,
    'full_text?': text,
    user: ref('User'),
    in_reply_to_status_id: orNull(numericId),
    in_reply_to_status_id_str: orNull(id),
    in_reply_to_user_id: orNull(numericId),
    in_reply_to_user_id_str: orNull(id),
    'external_id?': id,
    'data?': about({}, "The application's own JSON."),
    'retweeted_status?': ref('Status'),
  }),
  Outcome: object({
    ticket: text,
    url: text,
    state: choice('pending', 'posted', 'refused'),
    'ids?': about(list(id), 'Once posted: the id of each post.'),
    'status?': about(orNull(ref('Status')), 'Of one post. Null if deleted or withheld since.'),
    'results?': about(list(orNull(ref('Status'))), 'Of a batch, parallel to ids.'),
    'http_status?': about(whole, 'Once refused: what a direct post would have got.'),
    'errors?': errors,
  }),
  IdPage: object({
    ids: about(list({ anyOf: [numericId, id] }), 'Strings with stringify_ids.'),
    next_cursor: about(whole, '0 at the end.'),
    next_cursor_str: cursor,
    previous_cursor: whole,
    previous_cursor_str: cursor,
    total_count: whole,
  }),
  XmlIdPage: {
    ...xml('id_list'),
    ...object({
      ids: { ...list({ ...id, ...xml('id') }), xml: { wrapped: true } },
      next_cursor: whole,
      previous_cursor: whole,
    }),
  },
  TimelinePage: object({
    ids: list(id),
    'external_ids?': about(list(orNull(id)), 'Parallel to ids.'),
    next_max_id: about(orNull(id), "The next page's max_id, or null at the end."),
    poll_since_id: about(id, 'No new post will arrive at or below it.'),
  }),
};
