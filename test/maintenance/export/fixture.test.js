// Snapshots that earlier releases wrote. Never change one: add another beside it.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { followersOf } from '../../harness/graph.js';
import { startStack } from '../../harness/stack.js';

t.test('format 1, schema 6', async (t) => {
  const stack = await startStack(t);
  const body = readFileSync(new URL('format-1-schema-6.jsonl', import.meta.url));
  const edited = [
    `// backup\n${body}`,
    `\`\`\`json\n${body}\`\`\`\n`,
    `[${String(body).trim().split('\n').join(',\n')}]`,
    String(body).replace(/("skein_snapshot":1),("schema":6)/, '$2,$1'),
  ];
  for (const body of edited) {
    fits(t, await stack.job('/admin/import', { body }), {
      error: /snapshot is damaged.*starts as/,
    });
  }
  fits(t, await stack.job('/admin/import', { body }), { error: null });
  const read = async (route, as) => (await stack.get(`/1.1/${route}`, { as })).json;
  fits(t, await read('followers/ids.json?screen_name=ada&cursor=5'), { ids: [2], total_count: 3 });
  fits(t, await read('blocks/ids.json', 1), { ids: [8] });
  fits(t, await read('idlists/likes/ids.json?owner_id=7', 'service'), { ids: [2, 1] });
  fits(t, await read('statuses/home_timeline.json', 1), [
    { text: 'hi @ada' },
    { id_str: String(1577836800000n << 20n), text: 'first 🧶', user: { name: 'Ada Ö' } },
  ]);
  await stack.job('/admin/users/3/restore');
  t.strictSame(await followersOf(stack, 1), ['9223372036854775807', '4', '3', '2']);
  fits(t, await read('mutes/users/ids.json', 1), { ids: [9] });
  await stack.job('/admin/users/9/suspend');
  t.strictSame((await read('mutes/users/ids.json', 1)).ids, [], 'a suspension finds its mutes');
});
