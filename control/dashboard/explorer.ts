import type { Answer, Api } from './api.js';
import { badge, element, find, prose, show, table, type Content } from './dom.js';
import { figure, moment, NO_VALUE } from './format.js';
import { Pager } from './pager.js';
import { fill, latestOnly } from './refresh.js';

type Entry = Answer<'Entry'>;
type Explored = Answer<'Explored'>;

const PAGE_SIZE = 10;

const WHO: Record<string, string> = {
  local: 'nginx answered from its own memory',
  hit: 'nginx answered from memcached',
  stale: 'nginx answered from a cache that may be out of date',
  miss: 'The control service answered',
};

function verdict({ url, status, cache, milliseconds, error }: Explored): Content[] {
  const time = element('strong', '', `${milliseconds.toFixed(1)}\u00a0ms`);
  const tone = cache === 'local' || cache === 'hit' ? 'good' : 'warn';
  const words =
    error === null
      ? [badge(tone, cache ?? 'unknown'), ` ${WHO[cache ?? ''] ?? 'Answered'} in `, time]
      : [badge('bad', `HTTP ${status}`), ` ${error} `, time];
  return [element('p', '', ...words), element('code', '', url)];
}

// A text id may be long, or run from right to left. A number is not to be broken.
const followerRow = ({ id, screenName, name }: Entry) => [
  element('code', '', /^\d{1,19}$/.test(id) ? id : prose(id)),
  prose([screenName && `@${screenName}`, name].filter(Boolean).join(' ') || NO_VALUE),
];

function postRow({ id, author = '', text = '', createdAt }: Entry): Content[] {
  const facts = [prose(author), createdAt ? moment(createdAt) : '', element('code', '', id)];
  return [element('div', '', element('div', 'byline quiet', ...facts), prose(text))];
}

const entriesTable = (list: string, entries: Entry[]) =>
  list === 'home'
    ? table(['Posts'], entries.map(postRow), 'No posts.')
    : table(['Follower', 'Name'], entries.map(followerRow), 'No followers.');

export function startExplorer(api: Api, idsAreText: boolean): void {
  const form = find<HTMLFormElement>('#explorer form');
  // A text id may look like a name, so only the operator can tell which is meant.
  const by = find<HTMLSelectElement>('#explorer select');
  by.hidden = !idsAreText;
  const latest = latestOnly();
  const ask = () => void fill('#explorer', load);
  const pager = new Pager('#explorer', ask);
  let list = '';
  let user: Record<string, string> = {};

  async function load(): Promise<void> {
    const query = new URLSearchParams({ ...user, count: String(PAGE_SIZE) });
    if (pager.from) query.set('from', pager.from);
    const answer = await latest(api.json<Explored>(`explore/${list}?${query}`)).catch(clear);
    if (!answer) return;
    show(find('#explorer .answer'), ...verdict(answer));
    show(find('#explorer .rows'), answer.error === null ? entriesTable(list, answer.entries) : '');
    const total = answer.total === null ? '' : ` · ${figure(answer.total)} in all`;
    show(find('#explorer nav span'), `Page ${pager.pageNumber}${total}`);
    pager.arrived(answer.next);
    find('#explorer nav').hidden = false;
  }

  /** The last answer must not pass for the answer to a question that failed. */
  function clear(error: unknown): never {
    for (const part of ['.answer', '.rows', 'nav span']) show(find(`#explorer ${part}`));
    pager.arrived(null);
    throw error;
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    list = event.submitter?.getAttribute('value') ?? 'followers';
    const typed = find<HTMLInputElement>('#user').value;
    const isExact = idsAreText && by.value === 'user';
    user = { [by.value]: isExact ? typed : typed.trim().replace(/^@/, '') };
    for (const button of form.querySelectorAll('button')) {
      button.classList.toggle('primary', button.value === list);
    }
    pager.rewind();
    ask();
  };
  find('#explorer .again').onclick = ask;
}
