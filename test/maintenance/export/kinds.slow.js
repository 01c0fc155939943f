import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { RecordFile } from '../../../dist/maintenance/export/record-file.js';
import { fits } from '../../harness/assert.js';
import { act, drained } from '../../harness/posts.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { startStack } from '../../harness/stack.js';
import { adminText } from './admin-text.js';
import {
  observe,
  observeChannels,
  observeCircle,
  populate,
  populateChannels,
  populateCircle,
  SETTINGS,
} from './world.js';

const KINDS = ['users', 'follows', 'blocks', 'mutes', 'list:likes', 'posts'];

const source = await startStack(t);
await populate(source);
await act(source, 2, 'account/update_profile', { screen_name: '-x', name: '@x\t' });
await act(source, 5, 'statuses/update', { status: "\r=1\r\n'\0" });
await drained(source);
const expected = await observe(source, { cursors: false });
const exported = (stack, query) => adminText(stack, '/admin/export', { query });

for (const format of ['csv', 'jsonl']) {
  t.test(`every kind reads back from ${format}, in the same order`, async (t) => {
    const target = await startStack(t);
    for (const kind of KINDS) {
      const body = await exported(source, { kind, format });
      const load = () => target.job('/admin/import', { body, query: { kind } });
      fits(t, await load(), { error: null, result: { existing: 0 } }, kind);
      t.equal(await exported(target, { kind, format }), body, 'with the same times and ids');
      fits(t, await load(), { result: { added: 0 } }, 'and only once');
    }
    t.strictSame(await observe(target, { cursors: false }), expected);
  });
}

t.test('protection, reactions, threads, channels and lists read back too', async (t) => {
  const circle = await startStack(t, SETTINGS);
  const posts = await populateCircle(circle);
  const inChannels = await populateChannels(circle);
  const channels = await observeChannels(circle, inChannels, { whole: false });
  const kinds = ['posts', 'post-reactions', 'channel-follows', 'list-members'];
  const seen = await observeCircle(circle, posts, { whole: false });
  for (const format of ['csv', 'jsonl']) {
    const target = await startStack(t, SETTINGS);
    // Either file must make the closed channel by itself.
    const order = format === 'csv' ? kinds : ['channel-follows', ...kinds.toSpliced(2, 1)];
    for (const kind of ['users', 'follows', ...order]) {
      const body = await exported(circle, { kind, format });
      const load = () => target.job('/admin/import', { body, query: { kind } });
      fits(
        t,
        await load(),
        { error: null, result: { existing: 0, read_as: { unread: [] } } },
        kind,
      );
      fits(t, await load(), { result: { added: 0 } }, 'and only once');
      if (kind !== 'posts') t.equal(await exported(target, { kind, format }), body);
    }
    t.strictSame(await observeCircle(target, posts, { whole: false }), seen, format);
    await drained(target);
    t.strictSame(await observeChannels(target, inChannels, { whole: false }), channels, format);
    t.strictSame(await target.sql('SELECT * FROM notices'), []);
  }
});

t.test('posts are not doubled in the stack that they came from', async (t) => {
  const query = { kind: 'posts' };
  const body = await exported(source, query);
  fits(t, (await source.job('/admin/import', { body, query })).result, { added: 0, existing: 7 });
  const stolen = body.replace('"user_id":"2"', '"user_id":"3"');
  t.match((await source.job('/admin/import', { body: stolen, query })).error, /post of user 2/);
});

t.test('a file that was sorted since its export is refused', async (t) => {
  const [header, ...rows] = (await exported(source, { kind: 'mutes' })).trim().split('\n');
  const body = [header, ...rows.reverse()].join('\n');
  const { error } = await source.job('/admin/import', { body, query: { kind: 'mutes' } });
  t.match(error, /line 3: list_order falls from 3 to 2/);
});

t.test("the command takes the format from the file's name, and names a bad choice", async (t) => {
  const file = join(scratchDirectory(), 'mutes.jsonl');
  fits(t, await source.cli(['export', file, '--kind', 'mutes']), { code: 0 });
  fits(t, JSON.parse(readFileSync(file, 'utf8').split('\n')[0]), { muter_id: '6', muted_id: '4' });
  t.match(await exported(source, { kind: 'followers' }), /kind followers is unclear/);
  t.match(await exported(source, { format: 'csv' }), /snapshot is always JSON Lines/);
  t.match(await exported(source, { kinds: 'users' }), /Unrecognized key/);
});

t.test('records outlive their place in the cache', async (t) => {
  const file = new RecordFile(1);
  t.teardown(() => file.close());
  const records = Array.from({ length: 40_000 }, (_, n) => n * 33);
  for (const record of records.toReversed()) file.set(record, 0, BigInt(-record));
  t.ok(records.every((at) => file.get(at, 0) === BigInt(-at) && file.get(at + 1, 0) === 0n));
});
