// The log and the notices may come from a snapshot's file, and their text must not become SQL.
import t from 'tap';
import { readActs } from '../../../dist/social/notifications/acts.js';
import { noticeOf } from '../../../dist/social/notifications/notices.js';
import { queueReviews } from '../../../dist/social/notifications/reviews.js';
import { failsWith } from '../../harness/assert.js';

const REFUSED = { message: /BigInt|malformed/ };
const ODD = "1'); SELECT (1";

t.test('a malformed id or type is refused before any statement', async (t) => {
  const sent = [];
  const send = async (statement) => (sent.push(statement), []);
  const sql = { rows: send, run: send };
  const post = { type: 'post', author: '1', id: '2' };
  for (const change of [
    { events: [{ ...post, original: ODD }] },
    { events: [{ ...post, mentions: [ODD] }] },
    { facts: [['react', '1', '2', ODD]] },
    { facts: [['follow', ODD, '2']] },
  ]) {
    await failsWith(t, readActs(sql, [{ seq: 1, createdMs: 0, change }]), REFUSED);
  }
  for (const scope of [{ actor: ODD }, { actor: '1', owner: ODD }])
    await failsWith(t, queueReviews(sql, [scope]), REFUSED);
  t.throws(() => noticeOf(['1', '2', Buffer.from(ODD), '3', '4', 1]), /malformed/);
  t.strictSame(sent, []);
});
