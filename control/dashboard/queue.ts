// The queue's lag, and the work that has failed.
import { button } from './actions.js';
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

const readDead = async (api: Api, { dead }: Queue): Promise<DeadJob[]> =>
  dead > 0 ? (await api.json<{ jobs: DeadJob[] }>('hub/dead')).jobs : [];

function showDead({ dead, error }: Queue, jobs: DeadJob[]): void {
  const summary = [
    ...(error === null ? [] : [prose(`Fan-out is failing: ${error}`, 'bad')]),
    ...(dead > jobs.length ? [`The newest ${jobs.length} of ${figure(dead)}.`] : []),
  ];
  show(find('#dead .summary'), ...summary);
  const rows = table(['Delivery', 'Attempts'], jobs.map(deadRow), 'No delivery was given up.');
  show(find('#dead .rows'), rows);
  find('#dead button').hidden = dead === 0 && error === null;
}

function showBacklog({ pending, notifications, hub, paused }: Queue): void {
  const waiting =
    `${figure(pending - notifications)} to fan out, ` +
    `${figure(notifications)} for notifications, ${figure(hub.pending)} to push `;
  show(find('#lag .legend'), waiting, paused ? badge('warn', 'paused') : '');
}

export function watchQueue(api: Api): void {
  const plotLag = startPlot('#lag', duration);
  every(2, async () => {
    const queue = await fill('#lag', api.json<Queue>('queue'), showBacklog);
    plotLag(queue?.lagSeconds);
    if (queue) await fill('#dead', readDead(api, queue), (jobs) => showDead(queue, jobs));
    else find('#dead').classList.add('out-of-date');
  });
  const run = () =>
    api.json('queue/retry', { method: 'POST' }).then(() => 'They are being tried again.');
  find('#dead .heading').append(
    Object.assign(button('#dead', { label: 'Retry all', run }), { hidden: true }),
  );
}
