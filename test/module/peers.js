// Stand-ins for the module's peers, which a test can make misbehave.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';

/** A loopback server that ends with the test. `drop` cuts its connections. */
export async function listen(t, server) {
  const sockets = new Set();
  server.on('connection', (socket) => {
    sockets.add(socket.setNoDelay(true));
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const drop = () => sockets.forEach((socket) => socket.destroy());
  const close = () => {
    server.close();
    drop();
  };
  t.teardown(close);
  const { port } = server.address();
  return { port, address: `127.0.0.1:${port}`, sockets, drop, close };
}

/** Answers each line in order with what `answer` resolves to. Returning nothing sends nothing. */
function serveLines(socket, answer) {
  let turn = Promise.resolve();
  createInterface({ input: socket })
    .on('error', () => {})
    .on('line', (line) => {
      const respond = answer(line);
      turn = turn.then(respond).then((reply) => reply && socket.write(reply, 'latin1'));
    });
}

const valueOf = (key, text) => `VALUE ${key} 0 ${text.length}\r\n${text}\r\nEND\r\n`;

/**
 * A trust port that gives out `state()`. Set `reply` to change what it sends, or when, and
 * `provider` to answer the version of the keys that the module has.
 */
export async function startControl(t, state) {
  const control = {
    polls: 0,
    keys: [],
    greetings: [],
    reply: (text) => text,
    provider: () => 'keys 0\n',
  };
  const server = createServer((socket) =>
    serveLines(socket, (line) => () => {
      const key = line.split(' ')[1];
      if (key.startsWith('skein:keys/')) return valueOf(key, control.provider(key.split('/')[1]));
      if (key.startsWith('skein:standby/')) {
        control.greetings.push(key);
        return 'END\r\n';
      }
      control.polls++;
      control.keys.push(key);
      return control.reply(valueOf(key, state()));
    }),
  );
  return Object.assign(control, await listen(t, server));
}

/** Sends commands to a real memcached; each resolves to its whole reply, as latin1. */
function pipeline(address) {
  const [host, port] = address.split(':');
  const socket = connect(Number(port), host).setNoDelay(true).setEncoding('latin1');
  const waiting = [];
  let input = '';
  socket.on('error', () => {});
  socket.on('data', (text) => {
    input += text;
    for (;;) {
      const line = /^(?:VA (\d+))?.*\r\n/.exec(input);
      const length = line && line[0].length + (line[1] ? Number(line[1]) + 2 : 0);
      if (!line || input.length < length) return;
      waiting.shift()(input.slice(0, length));
      input = input.slice(length);
    }
  });
  const send = (line) => {
    socket.write(`${line}\r\n`);
    return new Promise((resolve) => waiting.push(resolve));
  };
  return { send, close: () => socket.destroy() };
}

/**
 * Stands before the memcached at `target`. `commands` lists what came, and every true reply passes
 * through `reply(text, {command, socket})`, which a test may replace.
 */
export async function startCacheProxy(t, target) {
  const proxy = { target, commands: [], reply: (text) => text };
  const server = createServer((socket) => {
    const real = pipeline(proxy.target);
    socket.on('close', real.close);
    serveLines(socket, (command) => {
      proxy.commands.push(command);
      const truth = real.send(command);
      return async () => proxy.reply(await truth, { command, socket });
    });
  });
  return Object.assign(proxy, await listen(t, server));
}

/** Holds a peer's replies back until the returned function is called. */
export function holdReplies(peer) {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  peer.reply = (text) => opened.then(() => text);
  return open;
}
