import { missing } from '../../base/errors.js';
import { notTheAuthor } from '../../social/posts/edit.js';
import { LONGEST_TEXT, textAsStored } from '../../social/posts/post.js';
import { json } from '../routing/answers.js';
import { textUpTo, unlisted } from '../routing/params.js';
import { route } from '../routing/route.js';
import { namedPost, statusJson, statusToChange } from './named-posts.js';
import { checkedKey, KEY_HEADER, ownData, privacy, refusePrivacy } from './new-posts.js';
import { mode, StatusJson } from './status-json.js';
import type { Parts } from './statuses.js';

export const editRoute = route('POST', '/1.1/statuses/edit.json', {
  summary: "Change a post's text or data",
  access: 'writer',
  textIds: 'read',
  params: {
    ...namedPost,
    status: textUpTo(LONGEST_TEXT).optional().describe('Needed unless there is data.'),
    data: ownData.describe(
      'The application\'s own JSON, up to 4 KiB. A string is read as JSON text: "null" removes it.',
    ),
    ...mode,
    ...unlisted(privacy),
  },
  headers: KEY_HEADER,
  answer: json(StatusJson),
  async handle(call, parts: Parts) {
    const { params, caller, request } = call;
    const { status: text, data, tweet_mode } = params;
    refusePrivacy(params);
    if ((text ?? data) === undefined) throw missing('status');
    const idempotencyKey = checkedKey(request.get('idempotency-key'));
    const status = await statusToChange(call, parts).catch(async (error: unknown) => {
      if (!parts.replica) throw error;
      // The post may be on its way to this site's replica.
      await parts.settler.settleAll();
      return statusToChange(call, parts);
    });
    if (status.post.author !== caller.self()) {
      await parts.sight.mustSeeStatus(caller, status);
      throw notTheAuthor();
    }
    const post = await parts.publisher.edit(
      {
        id: status.post.id,
        author: caller.self(),
        text: text && textAsStored(text),
        data: data?.trim() === 'null' ? null : data,
        idempotencyKey,
      },
      caller,
    );
    return statusJson(parts, { post }, caller, tweet_mode);
  },
});
