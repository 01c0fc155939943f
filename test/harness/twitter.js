// Twitter's client libraries, unchanged, with no way to any host but the stack.
import { Agent } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { TwitterApi } from 'twitter-api-v2';
import { spawnProgram } from './cli.js';

/** Whatever host a request names, it is connected to the stack. */
function agentFor(stack) {
  const { hostname, port } = new URL(stack.url);
  return Object.assign(new Agent(), { createConnection: () => connect(port, hostname) });
}

/** The npm client, which has no setting for its base URL. `note` is told each request's. */
export function twitterClient(stack, who, note) {
  const toStack = {
    onBeforeRequestConfig({ params }) {
      const { pathname, search } = new URL(params.url);
      params.url = stack.url + pathname + search;
      note?.(params.url);
    },
  };
  return new TwitterApi(stack.token(who), { plugins: [toStack], httpAgent: agentFor(stack) }).v1;
}

/** Gives the value of a Python expression, in which `api` is tweepy's client. */
export async function tweepy(stack, who, expression) {
  const input = JSON.stringify({ url: stack.url, token: stack.token(who), expression });
  const script = join(import.meta.dirname, 'tweepy-client.py');
  // Debian's packages are for Debian's Python, which need not be the first on PATH.
  const run = await spawnProgram('/usr/bin/python3', ['-I', script], { input }).finished;
  if (run.code !== 0) throw new Error(`tweepy failed: ${run.stderr}`);
  return JSON.parse(run.stdout);
}
