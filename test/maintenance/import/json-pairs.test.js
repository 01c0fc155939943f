import t from 'tap';
import { readEdges } from './read-file.js';

t.test('pairs are read from JSON, exactly and by key', async (t) => {
  const lines = '{"to":9223372036854775807,"from":"1"}\n{"from":2,"to":3,"note":{"a":1}}\n';
  t.equal(await readEdges(lines), '1>9223372036854775807 2>3');
  t.equal(await readEdges('[\n {"from":1,"to":2}\n]'), '1>2');
  await t.rejects(readEdges(`${lines}{"from":4}`), /line 3: .*followed id/);
  const late = `${'{"from":1,"to":2}\n'.repeat(1000)}{"from":1,"to":3,"time":5}`;
  await t.rejects(readEdges(late), /line 1001: the key "time" is new/);
});

t.test('list_order outranks the time, unless a time column is chosen', async (t) => {
  const file = 'from,to,created_at,list_order\n1,2,2021-01-01,1\n1,3,2020-01-01,2\n';
  t.equal(await readEdges(file), '1>2 1>3');
  t.equal(await readEdges(file, { time_column: 'created_at' }), '1>3 1>2');
});
