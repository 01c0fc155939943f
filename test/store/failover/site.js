import { mkdirSync, readFileSync } from 'node:fs';
import { urlOf } from '../../../dist/base/settings/address.js';
import { assign, resolveSettings } from '../../../dist/base/settings/load.js';
import { Child } from '../../../dist/cli/stack/child.js';
import { stackPaths } from '../../../dist/cli/stack/directory.js';
import { freePort } from '../../../dist/cli/stack/ports.js';
import { prepareControl, prepareMemcached, prepareNginx } from '../../../dist/cli/stack/servers.js';
import { runSkein } from '../../harness/cli.js';
import { HttpClient } from '../../harness/http.js';
import { scratchDirectory } from '../../harness/scratch.js';

const secret = 'a-secret-for-the-failover-tests';

/** Settings for `database` on these nodes, in this order. */
export const settingsFor = (nodes, database, more = {}) =>
  resolveSettings(
    assign(
      {
        secret,
        'admin.token': secret,
        'mysql.hosts': nodes.map(({ address }) => address),
        'mysql.password': 'password',
        'mysql.database': database,
        ...more,
      },
      'test',
    ),
  );

/** memcached, a service and nginx, on a database that is not theirs. */
export async function startSite(t, nodes, database = 'skein') {
  const paths = stackPaths(scratchDirectory());
  mkdirSync(paths.run, { recursive: true });
  const cachePort = await freePort();
  const set = { reads: 'public', writes: 'token', 'cache.nodes': [`127.0.0.1:${cachePort}`] };
  for (const name of ['nginx', 'api', 'admin', 'trust']) set[`${name}.port`] = await freePort();
  const settings = settingsFor(nodes, database, set);
  const control = new Child(prepareControl(paths, settings));
  const children = [
    new Child(prepareMemcached(paths.run, cachePort, 64)),
    control,
    new Child(prepareNginx(paths, settings)),
  ];
  const killAll = () => children.forEach((child) => child.kill());
  process.prependListener('exit', killAll);
  t.teardown(killAll);
  for (const child of children) await child.start();

  const http = new HttpClient(urlOf(settings.nginx), { secret });
  const admin = new HttpClient(urlOf(settings.admin), { token: secret });
  t.teardown(() => [http, admin].forEach((client) => client.close()));
  return Object.assign(http, {
    dir: paths.root,
    secret,
    admin,
    control,
    log: () => readFileSync(control.spec.log, 'utf8'),
    cli: (args, options) => runSkein([...args, '--config', paths.settings], options),
  });
}
