import type { Api } from './api.js';
import { find, show } from './dom.js';
import { fill, keepFilled, latestOnly } from './refresh.js';

export function watchConfig(api: Api): void {
  const part = find<HTMLSelectElement>('#config select');
  const latest = latestOnly();

  async function load(): Promise<void> {
    const text = await latest(api.text(`nginx/config?part=${part.value}`));
    if (text !== undefined) show(find('#config pre'), text);
  }
  part.onchange = () => fill('#config', load);
  // It changes when the service restarts with other settings.
  keepFilled('#config', 10, load);
}
