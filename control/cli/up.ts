import { once } from 'node:events';
import { Command } from 'commander';
import type { Site } from './stack/site.js';
import type { StackInfo } from './stack/directory.js';
import { integerFrom } from './arguments.js';
import { stopSignal, withSettingsOptions, type SettingsOptions } from './foreground.js';
import { DEFAULT_DIR } from './target.js';

interface UpOptions extends SettingsOptions {
  dir: string;
  port?: number;
  empty?: boolean;
  cacheNodes: number;
  sites: number;
}

export function upCommand(): Command {
  const command = new Command('up')
    .description('run a private MariaDB, memcached, control service and nginx, on loopback')
    .option('--dir <directory>', 'where the data lasts', DEFAULT_DIR)
    .option(
      '--port <port>',
      "nginx's port; 0 picks a free one (default: 8080)",
      integerFrom(0, 65535),
    )
    .option('--empty', 'put no demo data in a new directory')
    .option('--cache-nodes <count>', 'memcached servers to run', integerFrom(1, 16), 1)
    .option(
      '--sites <count>',
      'sites to run, each on its own replica and port',
      integerFrom(1, 16),
      1,
    );
  return withSettingsOptions(command).action(up);
}

async function up(options: UpOptions): Promise<void> {
  const signal = stopSignal(['SIGINT', 'SIGTERM', 'SIGHUP']);
  // A closed terminal or pipe must not take the servers down with it.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const [{ assign, readSources }, { Stack }, { seedDemo, DEMO_STAR }] = await Promise.all([
    import('../base/settings/load.js'),
    import('./stack/stack.js'),
    import('./stack/demo.js'),
  ]);
  const assignments = readSources({ file: options.config, env: process.env, set: options.set });
  if (options.port !== undefined)
    assignments.push(...assign({ 'nginx.port': options.port }, '--port'));

  let stack;
  try {
    stack = await Stack.start({
      dir: options.dir,
      assignments,
      cacheNodes: options.cacheNodes,
      sites: options.sites,
      seed: options.empty ? undefined : (info) => seedDemo(info, signal),
      report: (message) => console.error(`skein: ${message}`),
      signal,
    });
  } catch (error) {
    if (signal.aborted) return;
    throw error;
  }
  const exampleUser = stack.state.hasDemo ? DEMO_STAR : '1';
  console.log(welcome(stack.info, stack.sites[0] as Site, options.dir, exampleUser));
  if (!signal.aborted) await once(signal, 'abort');
  console.log('Stopping.');
  await stack.stop();
}

const shellWord = (text: string) =>
  /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

function welcome(info: StackInfo, { paths, settings }: Site, dir: string, user: string) {
  const { url, adminUrl, adminToken } = info;
  const target = dir === DEFAULT_DIR ? '' : ` --dir ${shellWord(paths.root)}`;
  const others = info.sites
    .slice(1)
    .map((site, index) => `\n  Site ${index + 2} ${site.url}  (admin at ${site.adminUrl})`);
  const bearer = (who: string) => `-H "Authorization: Bearer $(npx skein token ${who}${target})"`;
  const writer =
    settings.writes === 'service'
      ? `${bearer('--service')} -H 'X-Skein-User: 42'`
      : bearer('--user 42');
  const reader = settings.reads === 'public' ? '' : `${bearer(`--user ${user}`)} \\\n    `;
  return `
Skein is up. Ctrl-C stops it.

  API    ${url}
  Admin  ${adminUrl}  (its token is in ${paths.info})
  Page   ${adminUrl}/admin/#token=${encodeURIComponent(adminToken)}
  Logs   ${paths.run}${others.join('')}

Try, in another terminal:

  curl ${writer} \\
    -d user_id=${user} ${url}/1.1/friendships/create.json
  curl -i ${reader}'${url}/1.1/followers/ids.json?user_id=${user}&count=5'
  curl ${bearer(`--user ${user}`)} \\
    '${url}/1.1/statuses/home_timeline.json?count=5'
  curl '${url}/hello?id=42'
  npx skein import edges.csv${target}
`;
}
