import { readdirSync } from 'node:fs';
import { createConnection } from 'mysql2/promise';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { startStack, until } from '../../harness/stack.js';

const temporary = scratchDirectory();
const dir = scratchDirectory();
process.env.TMPDIR = temporary;
const stack = await startStack(t, { dir });

/** Follows among 300 users from `base` on, with repeats; the last row alone names `base + 999`. */
function graph(base) {
  let seed = 11;
  const someone = () => base + ((seed = (seed * 48271) % 2147483647) % 300);
  return [...Array.from({ length: 15_000 }, () => [someone(), someone()]), [base, base + 999]];
}

function expectedLists(rows) {
  const lists = {};
  for (const [from, to] of rows.filter(([a, b]) => a !== b)) {
    (lists[`G${from}`] ??= new Set()).add(to);
    (lists[`F${to}`] ??= new Set()).add(from);
  }
  return Object.entries(lists)
    .flatMap(([list, ids]) => [...ids].map((id, index) => `${list} ${index + 2} ${id}`))
    .sort();
}

async function storedLists(base) {
  const rows = await stack.sql('SELECT * FROM entries WHERE owner BETWEEN ? AND ?', [
    base,
    base + 999,
  ]);
  return rows.map(({ kind, owner, pos, id }) => `${kind}${owner} ${pos} ${id}`).sort();
}

async function holdList(t, owner, kind = 'F') {
  const holder = await createConnection({
    socketPath: stack.mysqlSocket,
    user: 'root',
    database: stack.settings.mysql.database,
  });
  t.teardown(() => holder.end());
  await holder.query('BEGIN');
  await holder.query('INSERT INTO lists (owner, kind) VALUES (?, ?)', [owner, kind]);
  return holder;
}

/** Starts an import and holds it at its last chunk, by locking a list that only that one needs. */
async function startHeld(t, base) {
  const holder = await holdList(t, base + 999);
  const input = graph(base).join('\n');
  const command = stack.spawnCli(['import', '-'], { input });
  await until(async () => (await storedLists(base)).length > 0, 'the first chunk');
  return { command, input, release: () => holder.query('ROLLBACK') };
}

t.test('the service reads and writes during an import', async (t) => {
  const { command, release } = await startHeld(t, 1000);
  const follow = await stack.post('/1.1/friendships/create.json', { as: 1, form: { user_id: 2 } });
  t.equal(follow.status, 200);
  t.strictSame((await stack.get('/1.1/followers/ids.json?user_id=2')).json.ids, [1]);
  t.equal(command.child.exitCode, null, 'the import is still running');
  await release();
  t.equal((await command.finished).code, 0);
  t.equal((await storedLists(1000)).join(), expectedLists(graph(1000)).join());
});

t.test('a block that commits while a chunk waits for its locks is heeded', async (t) => {
  const holder = await holdList(t, 5000);
  const command = stack.spawnCli(['import', '-', '--json'], { input: '5001,5000\n5002,5003\n' });
  // By now the import has looked for blocks, and found none.
  await until(async () => {
    const running = await stack.sql('SHOW PROCESSLIST');
    return running.some(({ Info }) => Info?.startsWith('INSERT INTO lists'));
  }, 'the import to wait');
  const block = await stack.post('/1.1/blocks/create.json', { as: 5003, form: { user_id: 5002 } });
  t.equal(block.status, 200);
  await holder.query('ROLLBACK');
  fits(t, JSON.parse((await command.finished).stdout), { added: 1, blocked: 1, existing: 0 });
  t.strictSame((await stack.get('/1.1/followers/ids.json?user_id=5003')).json.ids, []);
});

t.test('after SIGKILL, a second run of identical posts adds only the rest', async (t) => {
  const input = `user_id,text,time\n${'6000,again,2020-01-01\n'.repeat(2500)}6001,last,2021-01-01\n`;
  const stored = async () => Number((await stack.sql('SELECT COUNT(*) AS n FROM posts'))[0].n);
  const holder = await holdList(t, 6001, 'P');
  const command = stack.spawnCli(['import', '-', '--kind', 'posts'], { input });
  await until(stored, 'the first chunk');
  await stack.kill('control');
  await holder.query('ROLLBACK');
  fits(t, await command.finished, { code: 1, stderr: /again/ });
  const before = await stored();
  t.ok(before < 2501);
  const { stdout } = await stack.cli(['import', '-', '--kind', 'posts', '--json'], { input });
  fits(t, JSON.parse(stdout), { added: 2501 - before, existing: before });
  t.equal(await stored(), 2501);
});

for (const [signal, base] of Object.entries({ SIGKILL: 2000, SIGTERM: 3000 })) {
  t.test(`after ${signal}, a second run ends in the same order`, async (t) => {
    const { command, input, release } = await startHeld(t, base);
    await stack.kill('control', { signal });
    await release();
    fits(t, await command.finished, { code: 1, stderr: /again/ });
    t.strictSame(
      readdirSync(temporary).filter((name) => name.includes('import')),
      [],
    );

    const expected = expectedLists(graph(base));
    const before = (await storedLists(base)).length;
    t.ok(before < expected.length, 'the first run was cut short');
    const { stdout } = await stack.cli(['import', '-', '--json'], { input });
    t.equal(JSON.parse(stdout).added * 2, expected.length - before);
    t.equal((await storedLists(base)).join(), expected.join());
    const { json } = await stack.get(`/1.1/followers/ids.json?user_id=${base}`);
    t.equal(json.total_count, expected.filter((row) => row.startsWith(`F${base} `)).length);
  });
}
