// Runs the commands of the moving guide, as docs/app/import.md has them, against real servers.
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import t from 'tap';
import { findProgram } from '../../../dist/cli/stack/programs.js';
import { contains, fits } from '../../harness/assert.js';
import { checkout, spawnProgram } from '../../harness/cli.js';
import { startPostgres } from '../../harness/postgres.js';
import { whenWarm } from '../../harness/graph.js';
import { drained, HOME } from '../../harness/posts.js';
import { startProvider } from '../../harness/provider.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { read, tryRead } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';
import { applicationSql, ID, TRICKY } from './moving-app.js';

const manual = readFileSync(join(checkout, 'docs/app/import.md'), 'utf8');
const guide = manual.slice(manual.indexOf('## Moving a running application'));
const blocks = Array.from(guide.matchAll(/^```\w+\n(.*?)^```/gms), ([, code]) => code);

function block(start) {
  const found = blocks.filter((code) => code.startsWith(start));
  if (found.length !== 1) throw new Error(`${found.length} blocks start with ${start}`);
  return found[0];
}

/** Runs scripts in a folder of its own, where `skein` and `mysql` lead to the stack's servers. */
function shellFor(stack, env = {}) {
  const cwd = scratchDirectory();
  const client = findProgram(['mariadb', 'mysql'], 'mariadb-client-core');
  const programs = {
    skein: `'${process.execPath}' '${checkout}control/cli/skein.js' "$@" --dir '${stack.dir}'`,
    mysql: `'${client}' --no-defaults --socket='${stack.mysqlSocket}' --user=root "$@"`,
  };
  for (const [name, line] of Object.entries(programs)) {
    writeFileSync(join(cwd, name), `#!/bin/sh\nexec ${line}\n`, { mode: 0o700 });
  }
  const PATH = `${cwd}${delimiter}${env.PATH ?? process.env.PATH}`;
  return async (script, input) => {
    const options = { cwd, input, env: { ...env, PATH } };
    const args = ['-euo', 'pipefail', '-c', script];
    const { code, stdout, stderr } = await spawnProgram('bash', args, options).finished;
    if (code !== 0) throw new Error(`exit ${code} from:\n${script}\n${stdout}${stderr}`);
    return stdout;
  };
}

/** Steps 1 to 4. `client` is a command that runs SQL in the application's database. */
async function move(t, stack, shell, { dialect, title, client }) {
  const record = block(`-- ${title}`);
  await shell(client, applicationSql(dialect) + block('-- Once') + record);
  const dump = block(`DIALECT=${dialect}`);
  const printed = await shell(dump + block('skein import users'));
  contains(t, printed, /Imported posts: 5 added, .*1 skipped as deleted/);
  contains(t, await shell('cat counter.tsv'), /\n1\s/);
  await drained(stack);

  const follow = "INSERT INTO follows VALUES ('7', '9', true, '2024-02-01');\n";
  const inUuids = (code) =>
    code.replace(/(?<=["'])[79](?=["'])/g, (id) => (id === '7' ? ID.cyd : ID.ada));
  await shell(client, inUuids(`BEGIN;\n${follow}${record}COMMIT;\n`));
  const [before, after] = block('curl').split('localhost:8080');
  await shell(inUuids(before) + stack.url + after);
  const compared = await shell(dump + block('skein import follows'));
  contains(t, compared, /follows: 3 the same, 0 missing, 0 extra.*reactions: 2 the same/s);
  await drained(stack);
}

async function checkMoved(t, stack) {
  const home = await read(stack, ID.bob, 'statuses/home_timeline');
  fits(t, home, [
    { external_id: ID.repost, retweeted_status: { external_id: ID.notice } },
    { external_id: ID.reply, user: { id: ID.cyd, name: 'Çyd', protected: true } },
    { external_id: ID.hello, text: TRICKY, created_at: 'Mon Jan 01 10:10:00 +0000 2024' },
  ]);
  const [, reply, hello] = home;
  t.equal(reply.in_reply_to_status_id_str, hello.id_str);
  fits(t, hello, { favorite_count: 2, user: { id: ID.ada, name: 'Ada "Countess" L.' } });
  fits(t, await read(stack, ID.bob, 'friends/ids'), { ids: [ID.cyd, ID.ada] });
  fits(t, await read(stack, ID.cyd, 'followers/ids'), { ids: [ID.bob] }, 'no pending follow');
  fits(t, await read(stack, ID.ada, 'blocks/ids'), { ids: [ID.dee] });
  fits(t, await read(stack, ID.bob, 'statuses/mentions_timeline'), [{ external_id: ID.hello }]);

  const show = (as, external_id) => tryRead(stack, as, 'statuses/show', { external_id });
  t.strictSame(await show(ID.dee, ID.reply), [403, 179], 'a private account stays private');
  t.strictSame(await show(ID.bob, ID.secret), [403, 179], 'and a private club closed');
  t.strictSame(
    (await read(stack, ID.cyd, 'statuses/home_timeline')).map((post) => post.external_id),
    [ID.secret, ID.notice, ID.reply, ID.hello],
    "a member's home has the clubs' posts",
  );
}

const SETTINGS = { set: { ids: 'text' } };

t.test('from Postgres', async (t) => {
  const provider = await startProvider(t);
  const set = { ...SETTINGS.set, ...provider.settings, reads: 'token' };
  const [stack, { env }] = await Promise.all([startStack(t, { set }), startPostgres(t)]);
  const shell = shellFor(stack, { ...env, PGTZ: 'Asia/Kolkata' });
  await shell('createdb app');
  const client = 'psql -X -q -v ON_ERROR_STOP=1 -d app';
  await move(t, stack, shell, { dialect: 'postgres', title: 'Postgres', client });
  await checkMoved(t, stack);

  for (const key of provider.keys) {
    const token = await provider.token(ID.bob, { key });
    const { json } = await whenWarm(stack, HOME, { token });
    t.strictSame(
      json.external_ids,
      [ID.notice, ID.reply, ID.hello],
      `nginx gives the home for ${key.alg}`,
    );
  }

  const asCsv = block('DIALECT=postgres')
    .replace('=postgres', '=csv')
    .replaceAll('(HEADER)', '(FORMAT csv, HEADER, FORCE_QUOTE *)');
  const [posts] = block('skein import users').match(/^.*--kind posts$/m);
  contains(t, await shell(asCsv + posts), /0 added, 5 already there/, 'its CSV holds the same');
});

t.test('from MariaDB', async (t) => {
  const stack = await startStack(t, SETTINGS);
  const shell = shellFor(stack);
  await stack.sql('CREATE DATABASE app CHARACTER SET utf8mb4');
  await move(t, stack, shell, { dialect: 'mysql', title: 'MySQL', client: 'mysql app' });
  await checkMoved(t, stack);
});
