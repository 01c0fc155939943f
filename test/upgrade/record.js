// node test/upgrade/record.js BUILT_CHECKOUT NAME: has a release write a database and a snapshot
// into test/upgrade/NAME, with its own answers to the calls that later code must answer alike.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { escape } from 'mysql2';
import { succeeded } from '../harness/graph.js';
import { serve } from '../delivery/hub/subscribers.js';
import { answerOf } from './calls.js';
import { LATER_CALLS, populate, SETTINGS, USERS } from './world.js';

const [release, name] = process.argv.slice(2);
const folder = join(import.meta.dirname, name);
const { startStack } = await import(join(resolve(release), 'test/harness/stack.js'));

async function dump(stack) {
  const statements = [];
  for (const row of await stack.sql('SHOW TABLES')) {
    const [table] = Object.values(row);
    statements.push((await stack.sql(`SHOW CREATE TABLE ${table}`))[0]['Create Table']);
    const rows = await stack.sql({ sql: `SELECT * FROM ${table}`, dateStrings: true });
    const values = rows.map((row) => `(${escape(Object.values(row))})`);
    if (rows.length > 0) statements.push(`INSERT INTO ${table} VALUES\n${values.join(',\n')}`);
  }
  return `${statements.join(';\n')};\n`;
}

async function transcribe(stack) {
  const lines = [];
  async function call(request) {
    const answer = await answerOf(stack, request);
    lines.push(`${JSON.stringify({ request, answer })}\n`);
    return answer.body;
  }
  async function walk(as, route, query, parameter, field, end) {
    for (let next; next !== end;) {
      next = (await call({ as, route, query: { ...query, [parameter]: next } }))[field] ?? end;
    }
  }
  async function readAll() {
    const list = (as, route, query) => walk(as, route, query, 'cursor', 'next_cursor', 0);
    for (const as of USERS) {
      for (const kind of ['followers', 'friends', 'blocks', 'mutes/users']) {
        const count = kind === 'followers' && as === '1' ? 400 : 3;
        await list(as, `${kind}/ids`, { user_id: as, count, stringify_ids: true });
      }
      for (const kind of ['home_timeline', 'user_timeline']) {
        await walk(as, `statuses/${kind}/ids`, { count: 7 }, 'max_id', 'next_max_id', null);
      }
      for (const route of ['users/show', 'statuses/user_timeline', 'statuses/mentions_timeline']) {
        await call({ as, route, query: { user_id: as } });
      }
    }
    await list('service', 'idlists/likes/ids', { owner_id: 0, count: 2, stringify_ids: true });
  }
  await call({ admin: 'queue/resume', method: 'POST' });
  await readAll();
  for (const request of LATER_CALLS) await call(request);
  await readAll();
  return lines.join('');
}

const teardowns = [];
const scope = { teardown: (step) => teardowns.push(step) };
try {
  const stack = await startStack(scope, {
    set: { ...SETTINGS, 'hub.allowAddresses': '127.0.0.1' },
  });
  const callback = await serve(scope, ({ url }, response) =>
    response.end(new URL(url, callback).searchParams.get('hub.challenge')),
  );
  await populate(stack, callback);
  assert.ok(succeeded(await stack.admin.get('/admin/queue')).json.pending > 0);
  mkdirSync(folder);
  writeFileSync(join(folder, 'database.sql'), await dump(stack));
  const snapshot = succeeded(await stack.admin.get('/admin/export')).text;
  writeFileSync(join(folder, 'snapshot.jsonl'), snapshot);
  writeFileSync(join(folder, 'calls.jsonl'), await transcribe(stack));
} finally {
  for (const step of teardowns) await step();
}
