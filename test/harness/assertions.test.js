import { ESLint } from 'eslint';
import t, { Test } from 'tap';
import { contains, failsWith, fits, lacks } from './assert.js';

/** Whether the assertion passes, as a test of its own that reports to nobody. */
async function passes(assertion, ...values) {
  const test = new Test({ name: 'aside', bail: false });
  const verdict = await assertion(test, ...values);
  test.end();
  return verdict;
}

t.test('the assertions fail on what tap would let by', async (t) => {
  const cases = [
    [true, fits, { ids: [1], more: 2 }, { ids: [1] }],
    [true, fits, [{ text: 'a cat', id: 1 }], [{ text: /cat/ }]],
    [false, fits, { ids: [1] }, { ids: [] }],
    [false, fits, { ids: [1, 2] }, { ids: [1] }],
    [false, fits, { ids: [1] }, { ids: ['1'] }],
    [false, fits, { id: '12' }, { id: '1' }],
    [false, fits, {}, { error: null }],
    [false, fits, {}, { text: /undefined/ }],
    [false, fits, undefined, {}],
    [true, contains, 'a.b', '.'],
    [false, contains, 'ab', '.'],
    [true, lacks, 'ab', '.'],
    [false, lacks, 'a.b', '.'],
    [false, lacks, undefined, 'secret'],
    [false, failsWith, Promise.resolve(), {}],
  ];
  for (const [index, [expected, ...call]] of cases.entries()) {
    t.equal(await passes(...call), expected, `case ${index}`);
  }
  const refusal = () => Promise.reject(Object.assign(new Error('No'), { status: 403 }));
  t.equal(await passes(failsWith, refusal(), { status: 403, message: 'No' }), true);
  t.equal(await passes(failsWith, refusal(), { status: '403' }), false);
});

t.test('the linter refuses the loose ones', async (t) => {
  const loose = [
    'same(1, 1)',
    'has(1, {})',
    'hasStrict(1, {})',
    'match(1, [])',
    'notMatch(1, /x/)',
  ];
  loose.push('match(1, "1")', 'rejects(1, {})', 'throws(1)');
  const strict = ['strictSame(1, 1)', 'match("1", /1/)', 'rejects(1, /x/)'];
  const calls = [...loose, ...strict];
  const text = ["import t from 'tap';", ...calls.map((call) => `t.${call};`)].join('\n');
  const [{ messages }] = await new ESLint().lintText(text, { filePath: 'test/any.test.js' });
  t.strictSame(
    messages.map(({ line }) => calls[line - 2]),
    loose,
  );
});
