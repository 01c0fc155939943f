// The public API's answers. One with an id has that name in OpenAPI and in the client.
import { z } from 'zod';
import { idNumber, idText, whole } from '../routing/shapes.js';

const ownId = idNumber.describe('JavaScript rounds it past 2^53: read id_str.');
const cursor = z.string().meta({ pattern: '^-?[0-9]+$' });

export const Identity = z.object({
  id: ownId,
  id_str: idText,
  screen_name: z.string().nullable(),
  name: z.string().nullable(),
});

export const User = Identity.extend({
  followers_count: whole,
  friends_count: whole,
  statuses_count: whole,
}).meta({ id: 'User' });

export const RelatedUser = User.extend({
  following: z.boolean().optional(),
  blocking: z.boolean().optional(),
  muting: z.boolean().optional(),
}).meta({ id: 'RelatedUser' });

export const Status = z
  .object({
    id: ownId,
    id_str: idText,
    created_at: z.string().describe('As in "Wed Oct 10 20:19:24 +0000 2018".'),
    text: z.string(),
    full_text: z.string().optional(),
    user: User,
    in_reply_to_status_id: idNumber.nullable(),
    in_reply_to_status_id_str: idText.nullable(),
    in_reply_to_user_id: idNumber.nullable(),
    in_reply_to_user_id_str: idText.nullable(),
    external_id: idText.optional(),
    data: z.unknown().optional().describe("The application's own JSON."),
    get retweeted_status() {
      return Status.optional();
    },
  })
  .meta({ id: 'Status' });

export const IdPage = z
  .object({
    ids: z.array(z.union([idNumber, idText])).describe('Strings with stringify_ids.'),
    next_cursor: whole.describe('0 at the end.'),
    next_cursor_str: cursor,
    previous_cursor: whole,
    previous_cursor_str: cursor,
    total_count: whole,
  })
  .meta({ id: 'IdPage' });

export const XmlIdPage = z
  .object({
    ids: z.array(idText.meta({ xml: { name: 'id' } })).meta({ xml: { wrapped: true } }),
    next_cursor: whole,
    previous_cursor: whole,
  })
  .meta({ id: 'XmlIdPage', xml: { name: 'id_list' } });

export const TimelinePage = z
  .object({
    ids: z.array(idText),
    external_ids: z.array(idText.nullable()).optional().describe('Parallel to ids.'),
    next_max_id: idText.nullable().describe("The next page's max_id, or null at the end."),
    poll_since_id: idText.describe('No new post will arrive at or below it.'),
  })
  .meta({ id: 'TimelinePage' });
