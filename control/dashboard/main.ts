// Signing in and out. The token is kept for as long as the tab.
import { startAccount } from './account.js';
import { Api, Failure } from './api.js';
import { watchConfig } from './config.js';
import { watchControls } from './controls.js';
import { find, show } from './dom.js';
import { startExplorer } from './explorer.js';
import { watchJobs } from './jobs.js';
import { watchNodes } from './nodes.js';
import { watchQueue } from './queue.js';
import { messageOf } from './refresh.js';
import { watchSubscriptions } from './subscriptions.js';
import { readTraffic, watchTraffic } from './traffic.js';
import { showNoVerdict, watchVerdict } from './verdict.js';

const TOKEN_KEY = 'skein.adminToken';

const form = find<HTMLFormElement>('#sign-in');
const field = find<HTMLInputElement>('#token');
const dashboard = find('#dashboard');

const isRefusal = (error: unknown) => error instanceof Failure && error.status === 401;

/** Moves a token from the address bar into the tab's storage. Gives whether there was one. */
function takeTokenFromLink(): boolean {
  if (!location.hash.startsWith('#token=')) return false;
  // In a token, a plus is a plus.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  history.replaceState(null, '', location.pathname);
  sessionStorage.setItem(TOKEN_KEY, token ?? '');
  return true;
}

function askForToken(): void {
  form.hidden = false;
  field.focus();
  field.select();
}

function onTrafficFailure(error: unknown): void {
  // The token has changed. Starting over drops the data, and asks for the new one.
  if (isRefusal(error)) return location.reload();
  show(find('#outage'), `${messageOf(error)} What is shown is out of date. Trying again.`);
  showNoVerdict(error);
}

async function signIn(token: string): Promise<void> {
  const api = new Api(token);
  let traffic;
  try {
    traffic = await readTraffic(api);
  } catch (error) {
    if (isRefusal(error)) sessionStorage.removeItem(TOKEN_KEY);
    else field.value = token;
    show(find('#sign-in .problem'), messageOf(error));
    askForToken();
    return;
  }
  if (!dashboard.hidden) return;
  sessionStorage.setItem(TOKEN_KEY, token);
  form.reset();
  form.hidden = true;
  dashboard.hidden = find('#sign-out').hidden = false;
  watchTraffic(api, onTrafficFailure);
  for (const watch of [
    watchQueue,
    watchNodes,
    watchJobs,
    watchSubscriptions,
    watchConfig,
    startExplorer,
    startAccount,
  ]) {
    watch(api);
  }
  const site =
    traffic.site === null ? traffic.publicUrl : `${traffic.site} of ${traffic.publicUrl}`;
  show(find('#site'), site);
  watchControls(api, site, watchVerdict(api));
  for (const by of document.querySelectorAll<HTMLElement>('.by'))
    by.hidden = traffic.ids !== 'text';
}

form.onsubmit = (event) => {
  event.preventDefault();
  void signIn(field.value.trim());
};
find('#sign-out').onclick = () => {
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
};
addEventListener('hashchange', () => {
  if (takeTokenFromLink()) location.reload();
});

takeTokenFromLink();
const kept = sessionStorage.getItem(TOKEN_KEY);
if (kept) await signIn(kept);
else askForToken();
