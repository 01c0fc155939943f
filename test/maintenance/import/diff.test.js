import t from 'tap';
import { adminText } from '../export/admin-text.js';
import { fits } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const load = async (body, kind) =>
  (await stack.job('/admin/import', { body, query: { kind } })).result;
const diff = (input, ...flags) => stack.cli(['import', '-', '--diff', ...flags], { input });
async function diffLines(body, query) {
  const text = await adminText(stack, '/admin/import/diff', { body, query });
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

t.test('it prints both differences, exits 2 and writes nothing', async (t) => {
  await load('1,2\n1,3\n9223372036854775807,1\n', 'follows');
  const head = await stack.sql('SELECT * FROM log_head');
  const file = 'target,source\n2,1\n2,1\n4,1\n5,5\n3,1\n';
  fits(t, await diff(file), {
    code: 2,
    stdout:
      'missing 1 4\nextra 9223372036854775807 1\nCompared follows: 2 the same, 1 missing, 1 extra.\n',
  });
  fits(t, JSON.parse((await diff(file, '--json')).stdout), {
    missing: [['1', '4']],
    extra: [['9223372036854775807', '1']],
    summary: { rows: 5, same: 2, self_loops: 1 },
  });
  const same = await diff('1,3\n1,2\n9223372036854775807,1\n', '--json');
  t.equal(same.code, 0);
  fits(t, JSON.parse(same.stdout), { missing: [], extra: [] });
  fits(t, await diff('1,2\n1,x\n'), { code: 1, stderr: /line 2/ });
  t.strictSame(await stack.sql('SELECT * FROM log_head'), head);
});

t.test('every pair kind, over many pages', async (t) => {
  const rows = range(0, 5200).map((n) => `${n < 2500 ? 7 : 10 + (n % 900)},${10_000 + n}`);
  for (const kind of ['blocks', 'mutes', 'list:likes']) {
    const some = kind === 'list:likes' ? rows : rows.slice(-3);
    await load(some.join('\n'), kind);
    const lines = await diffLines(['6,7', ...some.slice(0, -1)].join('\n'), { kind });
    t.strictSame(lines.slice(0, -1), [{ missing: ['6', '7'] }, { extra: ['709', '15199'] }]);
    fits(t, lines.at(-1).summary, { kind, same: some.length - 1 });
  }
  const own = await diffLines('10000\n', { kind: 'likes', owner: 7 });
  fits(t, own.at(-1).summary, { same: 1, extra: 2499 }, '--owner compares one list');
  fits(t, await diffLines('1,ada', { kind: 'users' }), [{ errors: [{ message: /not users/ }] }]);
});
