import type { Answer, Api } from './api.js';
import { badge, element, find, prose, show, table, type Content } from './dom.js';
import { figure } from './format.js';
import { keepFilled } from './refresh.js';

type Job = Answer<'Job'>;

const TONES = { running: 'warn', done: 'good', failed: 'bad' } as const;

/** Each type of job has its own facts: `{ wrongValues: 2 }` reads "wrong values 2". */
function inWords(facts: object): string {
  const phrases = Object.entries(facts).flatMap(([key, value]) => {
    const name = key.replace(/[A-Z]/g, ' $&').replaceAll('_', ' ').toLowerCase();
    if (typeof value === 'number') return `${name} ${figure(value)}`;
    return typeof value === 'string' ? `${name} ${value}` : [];
  });
  return phrases.join(', ');
}

function running(progress: object): Content {
  // An import counts `done` of `total`, and warming `lists` `of` so many.
  const { lists, of, done = lists, total = of } = progress as Record<string, unknown>;
  const known = typeof done === 'number' && typeof total === 'number' && total > 0;
  const bar = element('progress', '');
  bar.ariaLabel = 'Progress';
  if (known) bar.setAttribute('value', (done / total).toFixed(3));
  const words = known ? `${figure(done)} of ${figure(total)}` : inWords(progress);
  return element('div', '', prose(words), bar);
}

function detail({ state, progress, result, error }: Job): Content {
  if (state === 'running') return running(progress);
  return state === 'done' ? prose(inWords(result ?? {}), 'quiet') : prose(error ?? '', 'bad');
}

export function watchJobs(api: Api): void {
  keepFilled('#jobs', 1, async () => {
    const { jobs } = await api.json<{ jobs: Job[] }>('jobs');
    const rows = jobs
      .reverse()
      .sort((a, b) => Number(b.state === 'running') - Number(a.state === 'running'))
      .map((job) => [job.type, badge(TONES[job.state], job.state), detail(job)]);
    const none = 'None since the service started.';
    show(find('#jobs .rows'), table(['Job', 'State', 'Progress'], rows, none));
  });
}
