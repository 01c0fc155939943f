import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import t from 'tap';
import { contains } from '../../harness/assert.js';
import { post } from '../../harness/posts.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { until } from '../../harness/until.js';
import { feedOf, startHub, subscriptionsTo } from './subscribers.js';

const folder = scratchDirectory();

function certificate(name, issuer, address) {
  const files = { cert: join(folder, `${name}.pem`), key: join(folder, `${name}.key`) };
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' ');
  args.push('-subj', `/CN=${name}`, '-out', files.cert, '-keyout', files.key);
  if (issuer) args.push('-CA', issuer.files.cert, '-CAkey', issuer.files.key);
  if (address) args.push('-addext', `subjectAltName=IP:${address}`);
  execFileSync('openssl', args, { stdio: 'pipe' });
  return { files, cert: readFileSync(files.cert), key: readFileSync(files.key) };
}

const authority = certificate('authority');
const trusted = certificate('trusted', authority, '127.0.0.1');
const selfSigned = certificate('self-signed', undefined, '127.0.0.1');
const misnamed = certificate('misnamed', authority, '127.0.0.2');

// The service inherits it.
process.env.NODE_EXTRA_CA_CERTS = authority.files.cert;
const stack = await startHub(t);

/** Asks to subscribe a new HTTPS callback, and gives the hub's verdict as `reply`. */
async function subscribe(t, topic, identity) {
  const requests = [];
  const server = createServer(identity, async (request, response) => {
    requests.push({ headers: request.headers, body: await buffer(request) });
    const query = new URLSearchParams(request.url.split('?')[1]);
    // So that each request checks the certificate.
    response.setHeader('Connection', 'close').end(query.get('hub.challenge') ?? '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const form = {
    'hub.mode': 'subscribe',
    'hub.verify': 'sync',
    'hub.topic': topic,
    'hub.secret': 'hush',
    'hub.callback': `https://127.0.0.1:${server.address().port}/push`,
  };
  return { server, requests, reply: await stack.post('/hub', { form }) };
}

t.test('a trusted callback is verified, and gets a signed delivery', async (t) => {
  const { reply, requests } = await subscribe(t, feedOf(stack, 1), trusted);
  t.equal(reply.status, 204);
  await post(stack, 1, { status: 'over TLS' });
  const { headers, body } = await until(() => requests[1], 'the delivery');
  contains(t, body.toString(), /over TLS/);
  const signature = createHmac('sha1', 'hush').update(body).digest('hex');
  t.equal(headers['x-hub-signature'], `sha1=${signature}`);
});

t.test('a callback with an untrusted certificate is sent nothing', async (t) => {
  const topic = feedOf(stack, 2);
  const [unknown, other] = [
    await subscribe(t, topic, selfSigned),
    await subscribe(t, topic, misnamed),
  ];
  t.strictSame([unknown.reply.status, other.reply.status], [409, 409]);
  contains(t, unknown.reply.text, /self.signed certificate/);
  contains(t, other.reply.text, /does not match certificate/);
  t.strictSame([...unknown.requests, ...other.requests], []);
  t.strictSame(await subscriptionsTo(stack, topic), []);
});

t.test('a delivery waits for as long as the certificate is untrusted', async (t) => {
  const topic = feedOf(stack, 3);
  const { server, requests } = await subscribe(t, topic, trusted);
  server.setSecureContext(selfSigned);
  await post(stack, 3, { status: 'held back' });
  const error = await until(async () => (await subscriptionsTo(stack, topic))[0].last.error);
  contains(t, error, /self.signed certificate/);
  t.equal(requests.length, 1, 'only the verification came');
  server.setSecureContext(trusted);
  contains(t, (await until(() => requests[1], 'the retry')).body.toString(), /held back/);
});
