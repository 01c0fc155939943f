import { once } from 'node:events';
import { createServer } from 'node:http';
import { SkeinClient } from 'skein';
import t from 'tap';
import { failsWith } from '../harness/assert.js';

async function clientOf(t, answer) {
  const server = createServer((_request, response) => answer(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return new SkeinClient({ url: `http://127.0.0.1:${server.address().port}` });
}

const busy = (response) =>
  response
    .writeHead(503, { 'Retry-After': '3600' })
    .end('{"errors":[{"code":130,"message":"No"}]}');

t.test('an error carries its status, code and Retry-After', async (t) => {
  const expected = { status: 503, code: 130, retryAfter: 3600, message: 'No', temporary: true };
  await failsWith(t, (await clientOf(t, busy)).user('1'), expected);
});

t.test("another server's page is an error, even with 200", async (t) => {
  const client = await clientOf(t, (response) => response.end('<html>'));
  await failsWith(t, client.user('1'), { status: 200, message: /not one of Skein's/ });
});

t.test('an answer that stalls times out', async (t) => {
  const client = await clientOf(t, (response) => response.write('{'));
  await failsWith(t, client.with({ timeoutMs: 50 }).user('1'), {
    status: 0,
    message: /within 50 ms/,
  });
});

t.test('an abort ends a request under way', async (t) => {
  const stop = new AbortController();
  const client = await clientOf(t, () => stop.abort(new Error('enough')));
  await failsWith(t, client.with({ signal: stop.signal }).user('1'), { message: 'enough' });
});

t.test('a poller waits out Retry-After, until it is aborted', async (t) => {
  const stop = new AbortController();
  let retries = 0;
  // Longer than the first back-off, after which a poller that ignored the header would ask again.
  const onRetry = () => (retries++, setTimeout(() => stop.abort(new Error('enough')), 600));
  const poller = (await clientOf(t, busy)).pollHome({
    since_id: '0',
    signal: stop.signal,
    onRetry,
  });
  await failsWith(t, poller.next(), { message: 'enough' });
  t.equal(retries, 1);
});
