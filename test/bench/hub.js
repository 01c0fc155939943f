// One post to 1,000 subscribers, beside a bare keep-alive loop that sends the same POSTs.
import { equal } from 'node:assert/strict';
import { fork } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { post } from '../harness/posts.js';
import { feedOf, quiet } from '../delivery/hub/subscribers.js';
import { figure, printReport, progress, ratio } from './rig/report.js';
import { interleave } from './rig/rounds.js';
import { withStack } from './rig/session.js';
import { POST_TEXT } from './rig/timelines.js';

const SUBSCRIBERS = 1000;
const CONNECTIONS = 64;
const WARM_UP_ROUNDS = 3;
const TURN_LIMIT_MS = 60_000;
const SECRET = 'a secret of the benchmark';

async function subscribeAll(stack, user, callbacks) {
  for (const callback of callbacks) {
    const form = {
      'hub.mode': 'subscribe',
      'hub.topic': feedOf(stack, user),
      'hub.callback': callback,
      'hub.secret': SECRET,
    };
    equal((await stack.post('/hub', { form })).status, 202);
  }
  await quiet(stack);
}

function sendBare(agent, callbacks, { body, headers: { link, 'content-type': type } }) {
  const waiting = [...callbacks];
  async function loop() {
    for (let url; (url = waiting.pop());) {
      const signature = `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`;
      const headers = { link, 'content-type': type, 'x-hub-signature': signature };
      await new Promise((resolve, reject) => {
        request(url, { method: 'POST', agent, headers }, (reply) =>
          reply.resume().on('end', resolve),
        )
          .on('error', reject)
          .end(body);
      });
    }
  }
  return Promise.all(Array.from({ length: CONNECTIONS }, loop));
}

async function measure({ stack, teardown }, rounds) {
  const child = fork(new URL('peers/callbacks.js', import.meta.url), [SECRET], {
    serialization: 'advanced',
  });
  const agent = new Agent({ keepAlive: true, timeout: 4000 });
  teardown(() => (agent.destroy(), child.kill()));
  const message = async () =>
    (await once(child, 'message', { signal: AbortSignal.timeout(TURN_LIMIT_MS) }))[0];
  const origin = `http://127.0.0.1:${await message()}`;
  const callbacks = (hangs) =>
    Array.from(
      { length: SUBSCRIBERS },
      (_, n) => `${origin}/${hangs(n) ? 'hanging' : 'answering'}/${n}`,
    );
  const answering = callbacks(() => false);
  await subscribeAll(stack, 1, answering);
  await subscribeAll(
    stack,
    2,
    callbacks((n) => n % 10 === 0),
  );

  let delivery;
  async function takeTurn({ send }) {
    child.send(SUBSCRIBERS);
    await message();
    const startedAt = process.hrtime.bigint();
    [delivery] = await Promise.all([message(), send()]);
    await quiet(stack);
    return { ms: Number(delivery.lastAt - startedAt) / 1e6 };
  }
  const contenders = [
    { name: 'Skein', send: () => post(stack, 1, { status: POST_TEXT }) },
    { name: 'Skein, a tenth hanging', send: () => post(stack, 2, { status: POST_TEXT }) },
    { name: 'Bare keep-alive loop', send: () => sendBare(agent, answering, delivery) },
  ];
  await interleave(contenders, WARM_UP_ROUNDS, takeTurn);
  return interleave(contenders, rounds, takeTurn);
}

export async function run({ rounds = 15 } = {}) {
  progress('hub');
  const set = { 'hub.allowAddresses': '127.0.0.1' };
  const results = await withStack((session) => measure(session, rounds), { set });
  const [skein, , bare] = results;
  printReport({
    title: 'Hub',
    headings: ['sender', 'ms to the last', 'range', 'time / bare loop', 'time / Skein'],
    rows: results.map(({ name, ms, turns }) => {
      const times = turns.map((turn) => turn.ms);
      const range = `${figure(Math.min(...times))}–${figure(Math.max(...times))}`;
      return [name, figure(ms), range, ratio(ms, bare.ms), ratio(ms, skein.ms)];
    }),
    note: `Medians of ${rounds} turns, each one post to ${SUBSCRIBERS} subscribers, signed.`,
  });
}
