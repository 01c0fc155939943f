import { Agent } from 'node:http';
import { TwitterApi } from 'twitter-api-v2';

/** The npm client, which has no setting for its base URL, pointed at the stack. */
export function twitterClient(stack, who) {
  const toStack = {
    onBeforeRequestConfig({ params }) {
      const { pathname, search } = new URL(params.url);
      params.url = stack.url + pathname + search;
    },
  };
  return new TwitterApi(stack.token(who), { plugins: [toStack], httpAgent: new Agent() }).v1;
}
