// The queue's lag, and the work that has failed.
import type { Answer, Api } from './api.js';
import { badge, element, find, prose, show, table } from './dom.js';
import { duration, figure, moment } from './format.js';
import { startPlot } from './plot.js';
import { every, fill } from './refresh.js';

type Queue = Answer<'Queue'>;
type DeadJob = Answer<'DeadJob'>;

const deadRow = ({ topic, callback, attempts, createdAt, error }: DeadJob) => [
  element(
    'div',
    '',
    prose(callback),
    prose(`${topic}, ${moment(createdAt)}`, 'quiet'),
    prose(error ?? '', 'bad'),
  ),
  figure(attempts),
];

async function showDead(api: Api, { dead, error }: Queue): Promise<void> {
  const { jobs } = dead > 0 ? await api.json<{ jobs: DeadJob[] }>('hub/dead') : { jobs: [] };
  const summary = [
    ...(error === null ? [] : [prose(`Fan-out is failing: ${error}`, 'bad')]),
    ...(dead > jobs.length ? [`The newest ${jobs.length} of ${figure(dead)}.`] : []),
  ];
  show(find('#dead .summary'), ...summary);
  const rows = table(['Delivery', 'Attempts'], jobs.map(deadRow), 'No delivery was given up.');
  show(find('#dead .rows'), rows);
  find('#dead button').hidden = dead === 0 && error === null;
}

export function watchQueue(api: Api): void {
  const plotLag = startPlot('#lag', duration);
  let retryFailed = false;
  every(2, async () => {
    let queue: Queue | undefined;
    await fill('#lag', async () => void (queue = await api.json<Queue>('queue')));
    plotLag(queue?.lagSeconds);
    const known = queue;
    if (!known) return void find('#dead').classList.add('out-of-date');
    const { pending, notifications, hub } = known;
    const waiting =
      `${figure(pending - notifications)} to fan out, ` +
      `${figure(notifications)} for notifications, ${figure(hub.pending)} to push `;
    show(find('#lag .legend'), waiting, known.paused ? badge('warn', 'paused') : '');
    // The reason why a retry failed stays for one more round.
    if (!retryFailed) await fill('#dead', () => showDead(api, known));
    retryFailed = false;
  });
  const retry = async () => showDead(api, await api.json<Queue>('queue/retry', { method: 'POST' }));
  find('#dead button').onclick = async () => void (retryFailed = !(await fill('#dead', retry)));
}
