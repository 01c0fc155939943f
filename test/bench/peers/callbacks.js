// The hub benchmark's subscribers. A turn ends once each has had its POST.
import { createHmac } from 'node:crypto';
import { createServer } from 'node:http';

const [secret] = process.argv.slice(2);
let turn;

function receive(request, response, body) {
  const { url, headers } = request;
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  if (headers['x-hub-signature'] !== signature) throw new Error(`${url}: a wrong signature`);
  if (turn.seen.has(url)) throw new Error(`${url}: a second delivery`);
  turn.seen.add(url);
  if (url.startsWith('/hanging')) {
    turn.hanging.push(response);
  } else {
    response.writeHead(204).end();
    turn.lastAt = process.hrtime.bigint();
  }
  if (turn.seen.size < turn.expected) return;
  process.send({ lastAt: turn.lastAt, headers, body });
  for (const held of turn.hanging) held.writeHead(204).end();
}

const server = createServer((request, response) => {
  if (request.method === 'GET') {
    return response.end(new URL(request.url, 'http://127.0.0.1').searchParams.get('hub.challenge'));
  }
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => receive(request, response, Buffer.concat(chunks)));
});

server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
process.on('message', (expected) => {
  turn = { expected, seen: new Set(), hanging: [] };
  process.send('ready');
});
