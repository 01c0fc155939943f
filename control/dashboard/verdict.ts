// One word on the whole, from the checks of `skein doctor`.
import type { Answer, Api } from './api.js';
import { badge, element, find, prose, show, type Tone } from './dom.js';
import { every, messageOf } from './refresh.js';

type Check = Answer<'Diagnosis'>['checks'][number];

const TONES: Record<Check['status'], Tone> = {
  failed: 'bad',
  warning: 'warn',
  skipped: 'quiet',
  ok: 'good',
};

const REMEDY = 'See that the service runs, and read its log.';

const item = ({ name, status, detail, remedy }: Check) =>
  element(
    'li',
    '',
    badge(TONES[status], status),
    element('div', '', prose(`${name}: ${detail}`), remedy ? prose(remedy, 'quiet') : ''),
  );

function display(checks: Check[]): void {
  const having = (wanted: Check['status']) => checks.filter(({ status }) => status === wanted);
  const [failed, warnings] = [having('failed'), having('warning')];
  const [tone, words] =
    failed.length > 0
      ? ['bad', 'Skein is not well']
      : warnings.length > 0
        ? ['warn', 'Skein is serving, but needs attention']
        : ['good', 'Skein is well'];
  find('#verdict').dataset.tone = tone;
  show(find('#verdict h2'), words);
  document.title = words;
  show(find('#verdict .causes'), ...[...failed, ...warnings].map(item));
  show(find('#verdict details ul'), ...[...having('skipped'), ...having('ok')].map(item));
}

/** An earlier verdict must not stand while no new one can be had. */
export function showNoVerdict(error: unknown): void {
  display([{ name: 'service', status: 'failed', detail: messageOf(error), remedy: REMEDY }]);
}

/** Gives a function that asks at once. */
export function watchVerdict(api: Api): () => void {
  let asked = 0;
  async function ask(): Promise<void> {
    const turn = ++asked;
    try {
      const { checks } = await api.json<Answer<'Diagnosis'>>('doctor?fetch_keys=false');
      if (turn === asked) display(checks);
    } catch (error) {
      if (turn === asked) showNoVerdict(error);
    }
  }
  every(3, ask);
  return () => void ask();
}
