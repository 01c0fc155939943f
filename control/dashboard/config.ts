import type { Api } from './api.js';
import { find, show } from './dom.js';
import { every, fill } from './refresh.js';

export function watchConfig(api: Api): void {
  const part = find<HTMLSelectElement>('#config select');
  const load = () =>
    fill('#config', api.text(`nginx/config?part=${part.value}`), (text) =>
      show(find('#config pre'), text),
    );
  part.onchange = load;
  // It changes when the service restarts with other settings.
  every(10, load);
}
