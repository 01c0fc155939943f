import type { Answer, Api } from './api.js';
import { badge, element, find, prose, show, table, type Content } from './dom.js';
import { figure, moment, NO_VALUE } from './format.js';
import { Pager } from './pager.js';
import { person, userQuery } from './people.js';
import { fill } from './refresh.js';

type Entry = Answer<'Entry'>;
type Explored = Answer<'Explored'>;

const CARD = '#explorer';
const PAGE_SIZE = 10;

const WHO: Record<string, string> = {
  local: 'nginx answered from its own memory',
  hit: 'nginx answered from memcached',
  stale: 'nginx answered from a cache that may be out of date',
  miss: 'The control service answered',
};

// A text id may be long, or run from right to left. A number is not to be broken.
const followerRow = ({ id, screenName, name }: Entry) => [
  element('code', '', /^\d{1,19}$/.test(id) ? id : prose(id)),
  prose([screenName && `@${screenName}`, name].filter(Boolean).join(' ') || NO_VALUE),
];

const underByline = (text: string, ...facts: Content[]) => [
  element('div', '', element('div', 'byline quiet', ...facts), prose(text)),
];

const postRow = ({ id, author = '', text = '', createdAt }: Entry) =>
  underByline(text, prose(author), createdAt ? moment(createdAt) : '', element('code', '', id));

const groupRow = ({ id, author = '', text = '', unread }: Entry) =>
  underByline(text, prose(author), unread ? badge('warn', 'unread') : '', element('code', '', id));

const POSTS = { heads: ['Posts'], row: postRow, none: 'No posts.' };
const LISTS = {
  followers: {
    title: 'Followers of ',
    heads: ['Follower', 'Name'],
    row: followerRow,
    none: 'No followers.',
  },
  posts: { title: 'Posts of ', ...POSTS },
  home: { title: 'Home of ', ...POSTS },
  notifications: {
    title: 'Notifications of ',
    heads: ['Notifications'],
    row: groupRow,
    none: 'No notifications.',
  },
  channel: { title: 'Posts in ', ...POSTS },
};

type List = keyof typeof LISTS;

const isOwnOnly = (list: List): boolean => list === 'home' || list === 'notifications';

function whose(list: List, answer: Explored): Content[] {
  const { user, account, channel, viewer, viewerAccount, ties } = answer;
  const { title } = LISTS[list];
  const bare = (words: string) => element('div', 'person', prose(words, 'strong'));
  const owner = account ? person(title, account) : bare(`${title}${channel ?? `user ${user}`}`);
  if (viewer === user && channel === null) return [owner];
  const other = viewer === null ? 'a service, which sees everything' : `user ${viewer}`;
  const seer = viewerAccount ? person('As seen by ', viewerAccount) : bare(`As seen by ${other}`);
  return [owner, seer, prose(ties.join(' '), 'quiet')];
}

function whoAnswered({ url, status, cache, milliseconds, error }: Explored): Content[] {
  const time = element('strong', '', `${milliseconds.toFixed(1)}\u00a0ms`);
  const tone = cache === 'local' || cache === 'hit' ? 'good' : 'warn';
  const words =
    error === null
      ? [badge(tone, cache ?? 'service'), ` ${WHO[cache ?? 'miss'] ?? 'Answered'} in `, time]
      : [badge('bad', `HTTP ${status}`), ` ${error} `, time];
  return [element('p', '', ...words), element('code', '', url)];
}

export function startExplorer(api: Api): void {
  const form = find<HTMLFormElement>(`${CARD} form`);
  const choice = find<HTMLSelectElement>(`${CARD} [name=list]`);
  const part = (name: string) => find(`${CARD} ${name}`);
  const pager = new Pager(CARD, ask);
  let list: List = 'followers';
  let question: Record<string, string> = {};

  /** The last answer goes at once, so that it cannot pass for this one. */
  function ask(): void {
    for (const name of ['.whose', '.rows', 'nav span', '> .problem']) show(part(name));
    show(part('.answer'), element('p', 'quiet waiting', 'Waiting for the answer…'));
    pager.arrived(null);
    const query = new URLSearchParams({ ...question, count: String(PAGE_SIZE) });
    if (pager.from) query.set('from', pager.from);
    find(CARD).classList.remove('out-of-date');
    void fill(CARD, api.json<Explored>(`explore/${list}?${query}`), display);
  }

  function display(answer: Explored): void {
    const { heads, row, none } = LISTS[list];
    const hasList = answer.error === null && answer.account?.known !== false;
    show(part('.whose'), ...whose(list, answer));
    show(part('.answer'), ...whoAnswered(answer));
    show(part('.rows'), hasList ? table(heads, answer.entries.map(row), none) : '');
    const total = answer.total === null || !hasList ? '' : ` · ${figure(answer.total)} in all`;
    show(part('nav span'), `Page ${pager.pageNumber}${total}`);
    pager.arrived(answer.next);
    part('nav').hidden = false;
  }

  choice.onchange = () => {
    const chosen = choice.value as List;
    const owner = chosen === 'channel' ? 'Channel, such as tag:alps' : 'User id or screen name';
    show(part('.owner span'), owner);
    part('.viewer').hidden = isOwnOnly(chosen);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    list = choice.value as List;
    question = {
      ...(list === 'channel'
        ? { channel: find<HTMLInputElement>(`${CARD} [name=user]`).value.trim() }
        : userQuery(CARD, 'user', ['user', 'screen_name'])),
      ...(!isOwnOnly(list) && userQuery(CARD, 'viewer', ['viewer', 'viewer_screen_name'])),
    };
    pager.rewind();
    ask();
  };
  part('.again').onclick = ask;
}
