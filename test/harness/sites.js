// Faults between sites. `site` is one of `stack.sites` other than the first.
import { MARIADB, MYSQL } from '../../dist/cli/stack/dialect.js';
import { until } from './until.js';

/** What the primary logs from now on reaches the replica this much later. 0 ends it. */
export function delayReplication(site, ms) {
  site.link.replicationDelayMs = ms;
}

export const stopReplication = (site) => site.sql('STOP REPLICA');

export const resumeReplication = (site) => site.sql('START REPLICA');

/** Neither replication nor the site's service reaches the primary. Takes `{silent: true}`. */
export const cutOff = (site, options) => site.link.cut(options);

export const reconnect = (site) => site.link.mend();

/** Resolves once any site's cache has all that the primary has now. */
export async function settled(site) {
  const [{ seq }] = await site.sites[0].sql('SELECT seq FROM log_head');
  const position = async () => (await site.admin.get('/admin/status')).json.log.settled;
  await until(async () => (await position()) >= Number(seq), 'the site to settle');
}

/** Resolves once the replica has all that the primary has now. Its service may still be behind. */
export async function replicated(site) {
  const [primary] = site.sites;
  const [{ version }] = await primary.sql('SELECT VERSION() AS version');
  const dialect = /mariadb/i.test(version) ? MARIADB : MYSQL;
  const position = await dialect.position((text) => primary.sql(text));
  const sql = (text, values) => site.sql(text, values);
  await until(() => dialect.reaches(sql, position), 'the replica to catch up');
}
