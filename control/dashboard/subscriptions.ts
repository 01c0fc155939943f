import type { Answer, Api } from './api.js';
import { find, prose, show, table, type Content } from './dom.js';
import { figure, moment, NO_VALUE } from './format.js';
import { Pager } from './pager.js';
import { every, fill } from './refresh.js';

const HEADS = ['Topic', 'Callback', 'Delivered', 'Pending', 'Dead', 'Last result', 'Expires'];

const row = ({ topic, callback, last, ...rest }: Answer<'Subscription'>): Content[] => [
  prose(topic),
  prose(callback),
  ...[rest.delivered, rest.pending, rest.dead].map(figure),
  last?.error ? prose(last.error, 'bad') : String(last?.status ?? NO_VALUE),
  moment(rest.expiresAt),
];

export function watchSubscriptions(api: Api): void {
  const pager = new Pager('#subscriptions', () => void load());

  function load(): Promise<unknown> {
    const before = pager.from ? `&before=${pager.from}` : '';
    const asking = api.json<Answer<'Subscriptions'>>(`hub/subscriptions?count=10${before}`);
    return fill('#subscriptions', asking, (page) => {
      const none = before ? 'No more.' : 'Nobody subscribes to a feed.';
      show(find('#subscriptions .rows'), table(HEADS, page.subscriptions.map(row), none));
      pager.arrived(page.next);
      find('#subscriptions nav').hidden = !before && page.next === null;
    });
  }
  every(5, load);
}
