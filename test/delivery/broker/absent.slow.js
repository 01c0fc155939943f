import { join } from 'node:path';
import t from 'tap';
import { decodeMessage, encodeMessage } from '../../../dist/delivery/broker/message.js';
import { issueTicket, TICKET_LIFE_MS } from '../../../dist/delivery/broker/ticket.js';
import { SkeinClient } from '../../../dist/client/index.js';
import { fits, lacks } from '../../harness/assert.js';
import { runSkein, spawnProgram } from '../../harness/cli.js';
import { startSecondService } from '../../harness/more-processes.js';
import { freePort, startStack } from '../../harness/stack.js';
import { ASYNC, brokerOf, queueBatch, queuePost, textsOf, UPDATE } from './queued.js';

const stack = await startStack(t, { set: { writes: 'token' } });
const config = ['--config', join(stack.dir, 'run/settings.json')];

t.test('with no broker, the header is ignored', async (t) => {
  const reply = await queuePost(stack, '1', { status: 'one' });
  fits(t, reply, { status: 200, json: { text: 'one' } });
  t.equal(reply.headers['preference-applied'], undefined);
  fits(t, await queueBatch(stack, [{ user_id: '1', status: 'two' }]), { status: 200 });
  const client = new SkeinClient({ url: stack.url, token: stack.token('1') });
  fits(t, await client.queuePost('three'), { state: 'posted', statuses: [{ text: 'three' }] });
  t.strictSame(await textsOf(stack, 1), ['one', 'two', 'three']);
  t.equal(await brokerOf(stack), undefined);
  lacks(t, (await stack.admin.get('/metrics')).text, /skein_broker/);
});

t.test('the service does not load amqplib until it connects', async (t) => {
  const script = `
    import { createRequire } from 'node:module';
    const { cache } = createRequire(process.cwd() + '/');
    const loaded = () => Object.keys(cache).some((file) => file.includes('/amqplib/'));
    await import('${new URL('../../../dist/service.js', import.meta.url)}');
    const before = loaded();
    await import('amqplib');
    console.log(before, loaded());`;
  const cwd = new URL('.', import.meta.url);
  const run = spawnProgram(process.execPath, ['--input-type=module', '-e', script], { cwd });
  t.equal((await run.finished).stdout, 'false true\n');
});

t.test('a ticket is only for its author or a service, and only while it lives', async (t) => {
  const ask = async (text, as) =>
    (await stack.get(`/1.1/statuses/outcome/${text}.json`, { as })).status;
  const { text } = issueTicket(stack.secret, 1n);
  const askers = ['1', 'service', '2', undefined];
  t.strictSame(await Promise.all(askers.map((as) => ask(text, as))), [200, 200, 403, 401]);
  t.equal(await ask(issueTicket(stack.secret, undefined).text, '1'), 403, "a batch's");
  const wrong = {
    expired: issueTicket(stack.secret, 1n, Date.now() - TICKET_LIFE_MS - 1000).text,
    foreign: issueTicket('the secret of another Skein', 1n).text,
    altered: `1${text.slice(1)}`,
    longer: `${text}z`,
    short: 'abc',
  };
  for (const [name, one] of Object.entries(wrong)) t.equal(await ask(one, '1'), 404, name);
});

t.test('messages of earlier versions stay readable', async (t) => {
  const ticket = 'ab'.repeat(16);
  const stored =
    `{"version":1,"ticket":"${ticket}","posts":[{"author":"9223372036854775807","text":"é",` +
    '"data":"{\\"n\\":1.0}","externalId":"2","replyTo":"3","idempotencyKey":"k"}]}';
  const post = { author: 2n ** 63n - 1n, text: 'é', data: '{"n":1.0}', externalId: 2n };
  const message = { ticket, posts: [{ ...post, replyTo: 3n, idempotencyKey: 'k' }] };
  fits(t, decodeMessage(Buffer.from(stored)), message);
  t.equal(
    encodeMessage({ database: 'd', ...message }).toString(),
    stored.replace('"version":1', '"version":4,"database":"d"'),
  );
  for (const version of [2, 3]) {
    const later = stored.replace('"version":1', `"version":${version},"database":"d"`);
    fits(t, decodeMessage(Buffer.from(later)), { database: 'd', ...message });
  }
  fits(t, decodeMessage(Buffer.from(stored.replace(':1,', ':2,'))), { fault: /database/ });
  fits(t, decodeMessage(Buffer.from(stored.replace('807', '808'))), { fault: /author/ });
});

t.test('with its broker unreachable, the service starts and takes direct posts', async (t) => {
  const url = `amqp://skein:hush-hush@127.0.0.1:${await freePort()}`;
  const { http, stop } = await startSecondService(t, stack, { 'broker.url': url });
  const send = (status, headers) => http.post(UPDATE, { as: '2', json: { status }, headers });
  for (const prefer of ['respond-async', 'wait=5, Respond-Async; x']) {
    const refused = await send('queued', { prefer });
    fits(t, refused, { status: 503, headers: { 'retry-after': '1' }, text: /broker is not reach/ });
  }
  t.equal((await send('', ASYNC)).status, 400, 'what is invalid is still told so');
  t.equal((await send('direct')).status, 200);
  t.equal((await send('quoted', { prefer: 'x="a, respond-async, b"' })).status, 200);
  t.strictSame(await textsOf(stack, 2), ['direct', 'quoted']);
  const { code, stdout, stderr } = await stop('SIGTERM');
  t.equal(code, 0);
  t.match(stdout, /Reaching the broker is failing/);
  lacks(t, stdout + stderr, /hush-hush/);
});

t.test('a wrong setting stops a worker, which would wait out an outage', async (t) => {
  const badUrl = await runSkein(['worker', ...config, '--set', 'broker.url=http://a:hush@b']);
  t.match(badUrl.stderr, /broker\.url: expected an amqp/);
  lacks(t, badUrl.stderr, /hush/);
  const badName = await runSkein(['worker', ...config, '--set', 'mysql.database=absent']);
  fits(t, badName, { code: 1, stderr: /absent/ });
});
