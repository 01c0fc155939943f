import { createSocket } from 'node:dgram';
import { lookup as systemLookup, Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { promisify } from 'node:util';
import t from 'tap';
import { AddressPolicy } from '../../../dist/base/outbound/addresses.js';
import { guardedLookup } from '../../../dist/base/outbound/lookup.js';
import { range } from '../../harness/graph.js';

const ADDRESSES = { allowed: [127, 0, 0, 1], inner: [127, 0, 0, 2] };

/** A DNS server on loopback that knows those names, and says nothing to any other. */
const server = createSocket('udp4').on('message', (query, { port, address }) => {
  const bytes = ADDRESSES[query.toString('latin1', 13, 13 + query[12])];
  if (!bytes) return;
  const question = query.subarray(12, query.indexOf(0, 12) + 5);
  const isV4 = question.at(-3) === 1;
  const header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, Number(isV4), 0, 0, 0, 0];
  const answer = isV4 ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...bytes] : [];
  server.send(Buffer.from([...header, ...question, ...answer]), port, address);
});
await once(server.bind(0, '127.0.0.1'), 'listening');
t.teardown(() => server.close());

const resolver = new Resolver({ timeout: 60_000, tries: 1 });
resolver.setServers([`127.0.0.1:${server.address().port}`]);
const guarded = promisify(guardedLookup(new AddressPolicy(['127.0.0.1']), resolver));
const lookup = (name) => guarded(name, { all: true });

t.test('names are judged by their addresses, and silent ones delay no other', async (t) => {
  let failed = 0;
  const silent = range(0, 20).map((index) => lookup(`silent${index}.test`).catch(() => failed++));
  t.strictSame(await lookup('allowed.test'), [{ address: '127.0.0.1', family: 4 }]);
  t.strictSame(await lookup('localhost'), [{ address: '127.0.0.1', family: 4 }]);
  await t.rejects(lookup('inner.test'), /hub\.allowAddresses/);
  t.ok(await systemLookup('localhost'), "nor the database's");
  t.equal(failed, 0);
  resolver.cancel();
  await Promise.all(silent);
});
