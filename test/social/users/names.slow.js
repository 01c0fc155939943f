import t from 'tap';
import { nameKey } from '../../../dist/social/users/names.js';
import { change } from '../../maintenance/accounts/actions.js';
import { fits } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const rename = (as, screen_name) =>
  stack.post('/1.1/account/update_profile.json', { as, json: { screen_name } });
const statusOf = async (as, name) => (await rename(as, name)).status;
const idOf = async (screen_name) =>
  (await stack.get('/1.1/users/show.json', { query: { screen_name } })).json.id;
const load = (body) => stack.job('/admin/import', { body, query: { kind: 'users' } });

/** As a Skein that knows nothing of looks stores them, or restores them from its snapshot. */
const storeAsBefore = (users) =>
  stack.sql('INSERT INTO users (id, screen_name, name_key) VALUES ?', [
    users.map(([id, name]) => [id, name, nameKey(name)]),
  ]);

t.test('invisible characters and look-alikes are refused', async (t) => {
  t.equal(await statusOf(1, 'kelly'), 200);
  fits(t, await rename(2, 'kelly\ufe0f'), { status: 400, text: /invisible character U\+FE0F/ });
  fits(t, await rename(2, '\u3164'), { status: 400, text: /invisible character U\+3164/ });
  for (const name of ['ｋｅｌｌｙ', 'k\u0435lly', '\u043aelly', 'KeIIy'])
    fits(t, await rename(2, name), { status: 409, text: /"code":120.*looks like/ }, name);
  t.strictSame(await stack.sql('SELECT id FROM users WHERE id = 2'), []);

  t.equal(await statusOf(2, 'keiiy'), 200);
  t.equal(await statusOf(2, 'keIIy'), 409, 'nor by a change of letter case');
  for (const name of ['Келли', 'ケリー', '凯莉', 'كيلي', 'केली', 'เคลลี่', '켈리'])
    t.equal(await statusOf(2, name), 200, name);
});

t.test('ordinary names that share a look are given', async (t) => {
  for (const [index, name] of ['Ian', 'Lan', 'MAIL', 'MALI', 'Tom', 'Том'].entries())
    t.equal(await statusOf(50 + index, name), 200, name);
  t.equal(await statusOf(51, 'lan'), 409, 'but not the spelling that looks the same');
});

t.test('a look is held for as long as its name', async (t) => {
  t.equal(await statusOf(10, 'paul'), 200);
  t.equal(await statusOf(10, 'pau1'), 200, "one's own name is no rival");
  await change(stack, 'suspend', 10);
  t.equal(await statusOf(11, 'paul'), 409);
  await change(stack, 'erase', 10);
  t.equal(await statusOf(11, 'paul'), 200);
  t.equal(await statusOf(11, 'saul'), 200);
  t.equal(await statusOf(12, 'pau1'), 200);
});

t.test('of look-alikes that are asked for together, one is given', async (t) => {
  const names = ['lolly', '1olly', 'lo1ly', 'lol1y', '1o1ly', '1o11y'];
  const statuses = await Promise.all(names.map((name, index) => statusOf(20 + index, name)));
  t.strictSame(statuses.sort(), [200, 409, 409, 409, 409, 409]);
});

t.test('an import refuses them too, before it stores anything', async (t) => {
  const far = range(1000, 2500).map((id) => `${id},user${id}\n`);
  const refusals = [
    ['30,carol\n31,k\u0435lly\n', /line 2: .* looks like "kelly", which is taken by id 1/],
    ['30,carol\n31,car\u043el\n', /line 2: .* looks like "carol", which is taken by id 30/],
    [`30,carol\n${far.join('')}31,c\u0430rol\n`, /line 2502: .* looks like "carol"/],
    ['30,carol\n31,dave\u3164\n', /line 2: .* invisible character U\+3164/],
  ];
  for (const [body, error] of refusals) fits(t, await load(body), { state: 'failed', error });
  t.equal(await idOf('carol'), undefined);
  fits(t, await load('30,carol\n31,Кэрол\n'), { result: { added: 2 } });
  t.equal(await statusOf(32, 'caro1'), 409);
});

t.test("an import keeps an application's plain names, however alike", async (t) => {
  const body = '60,Amie\n61,Arnie\n62,mikel\n63,mike1\n';
  fits(t, await load(body), { result: { added: 4 } });
  fits(t, await load(`${body}64,rnikel\n`), { result: { existing: 4, added: 1 } });
  t.equal(await statusOf(61, 'arnie'), 200, 'whose letter case may change');
  fits(t, await load('67,mik\u04351\n'), { state: 'failed', error: /looks like/ });
});

t.test('names from before keep working, and are protected', async (t) => {
  const old = [
    [9001, 'sally'],
    [9002, 's\u0430lly'],
    [9003, 'sally\ufe0f'],
    [9004, 'polly\u3164'],
  ];
  await storeAsBefore([...range(5000, 1200).map((id) => [id, `old${id}`]), ...old]);
  for (const name of ['sa11y', 'polly']) t.equal(await statusOf(40, name), 409, name);
  for (const [id, name] of old) {
    t.equal(await idOf(name), id);
    t.equal(await statusOf(id, name), 200, 'sent again');
    t.equal(await statusOf(id, name.toUpperCase()), 200, 'in another letter case');
  }
  t.equal(await statusOf(9002, 'sa11y'), 409, 'which is no right to another look-alike');
  fits(t, await load(old.map((row) => `${row.join()}\n`).join('')), { result: { existing: 4 } });

  await storeAsBefore([[9005, 'molly']]);
  fits(t, await load('41,m\u043elly\n'), { state: 'failed', error: /looks like "molly"/ });
});
