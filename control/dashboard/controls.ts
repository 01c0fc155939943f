// The site's switches, and the work that can be started on its cache.
import { button, type Action } from './actions.js';
import type { Answer, Api } from './api.js';
import { badge, element, find, show } from './dom.js';
import { every, fill } from './refresh.js';

type Shedding = Answer<'Shedding'>;

const CARD = '#controls';

const FEATURE = { off: 'shed', stop: 'Shed', start: 'Restore' };
const SWITCHES = [
  { key: 'fanout', name: 'the queue', off: 'paused', stop: 'Pause', start: 'Resume' },
  { key: 'fullPosts', name: 'whole posts', ...FEATURE },
  { key: 'hub', name: 'the hub', ...FEATURE },
  { key: 'writes', name: 'writes', ...FEATURE },
] as const;

const cacheActions = (api: Api, site: string): Action[] => [
  { label: 'Warm', run: () => api.startJob('cache/warm') },
  { label: 'Verify', run: () => api.startJob('verify') },
  {
    label: 'Verify and repair',
    question:
      `Repair ${site}? Wrong counts are corrected, wrong cached values are dropped, ` +
      'and follows, requests and reposts across a block are ended for good.',
    run: () => api.startJob('verify?repair=true'),
  },
  {
    label: 'Flush',
    question: `Drop every cached value of ${site}? Reads go to the database until the cache is warm again.`,
    run: () => api.json('cache/flush', { method: 'POST' }).then(() => 'The cache is flushed.'),
  },
];

export function watchControls(api: Api, site: string, onChange: () => void): void {
  const load = () => fill(CARD, api.json<Shedding>('shedding'), display);

  function row({ key, name, off, stop, start }: (typeof SWITCHES)[number], isOff: boolean | null) {
    async function run(): Promise<string> {
      const now = await api.json<Shedding>(`shedding?${key}=${!isOff}`, { method: 'PUT' });
      await fill(CARD, Promise.resolve(now), display);
      onChange();
      const reach = now.onlyHere.includes(key)
        ? ', in this process alone until the database takes it'
        : '';
      return `${label}: done${reach}.`;
    }
    const label = `${isOff ? start : stop} ${name}`;
    const question = key === 'writes' && !isOff ? `Refuse every write at ${site}?` : undefined;
    const state =
      isOff === null
        ? badge('quiet', 'unknown')
        : badge(isOff ? 'warn' : 'good', isOff ? off : 'working');
    return element('li', '', state, button(CARD, { label, question, run }));
  }

  function display(shedding: Shedding): void {
    show(find(`${CARD} .switches`), ...SWITCHES.map((one) => row(one, shedding[one.key])));
  }

  const buttons = cacheActions(api, site).map((action) => button(CARD, action));
  show(find(`${CARD} .buttons`), ...buttons);
  every(2, load);
}
