// Requests whose callers give up while the service is frozen.
import { once } from 'node:events';
import { connect } from 'node:net';
import { freezeProcess } from './freeze.js';

/** Sends a form, and gives the socket. `line` is a method and a path. */
export function sendForm(url, line, token, form = {}, headers = {}) {
  const { hostname, port } = new URL(url);
  const body = new URLSearchParams(form).toString();
  const head = Object.entries({
    host: 'skein',
    authorization: `Bearer ${token}`,
    'content-type': 'application/x-www-form-urlencoded',
    'content-length': body.length,
    ...headers,
  }).map(([name, value]) => `${name}: ${value}\r\n`);
  const socket = connect(Number(port), hostname);
  socket.write(`${line} HTTP/1.1\r\n${head.join('')}\r\n${body}`);
  return socket;
}

/** Resolves once the kernel holds the whole request, and the end of its connection. */
export async function leave(socket) {
  await once(socket.end(), 'finish');
  return { closed: once(socket.resume(), 'close') };
}

/** The process wakes up to the sockets that `send` gives. Resolves once it has closed them. */
export async function abandon(pid, send) {
  freezeProcess(pid);
  const sent = await Promise.all(send().map(leave)).finally(() => process.kill(pid, 'SIGCONT'));
  await Promise.all(sent.map(({ closed }) => closed));
}
