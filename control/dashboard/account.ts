// Suspending, restoring and erasing. The buttons act on the account that is shown, whatever is typed since.
import { button, type Action } from './actions.js';
import type { Api } from './api.js';
import { element, find, show } from './dom.js';
import { inWords, person, userQuery, type Account } from './people.js';
import { every, fill } from './refresh.js';

const CARD = '#account';

function actionsFor(account: Account, start: (action: string) => Promise<string>): Action[] {
  const { id, state } = account;
  if (state === 'erased' || state === 'erasing') return [];
  const suspend = {
    label: 'Suspend',
    question: `Suspend ${inWords(account)}? The account is hidden everywhere until it is restored.`,
    run: () => start('suspend'),
  };
  const erase = {
    label: 'Erase',
    question: `Erase ${inWords(account)}, with all its posts, follows and reactions? This cannot be undone.`,
    phrase: id,
    run: () => start('erase'),
  };
  const isShown = state === 'active' || state === 'restoring';
  return [isShown ? suspend : { label: 'Restore', run: () => start('restore') }, erase];
}

export function startAccount(api: Api): void {
  const place = find(`${CARD} .rows`);
  let shown: Account | undefined;

  const load = (query: Record<string, string>) =>
    fill(CARD, api.json<Account>(`account?${new URLSearchParams(query)}`), display);

  function display(account: Account): void {
    shown = account;
    async function start(action: string): Promise<string> {
      const started = await api.startJob(`users/${encodeURIComponent(account.id)}/${action}`);
      await refresh();
      return started;
    }
    const buttons = actionsFor(account, start).map((action) => button(CARD, action));
    show(place, person('', account), element('div', 'buttons', ...buttons));
  }

  const refresh = async () => shown && load({ user: shown.id });

  find(`${CARD} form`).onsubmit = (event) => {
    event.preventDefault();
    shown = undefined;
    for (const part of [place, find(`${CARD} .outcome`), find(`${CARD} > .problem`)]) show(part);
    void load(userQuery(CARD, 'user', ['user', 'screen_name']));
  };
  every(2, refresh);
}
