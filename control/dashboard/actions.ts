// What every button that changes something shares: the question, the wait, and the outcome.
import { element, find, prose, show } from './dom.js';
import { messageOf } from './refresh.js';

export interface Action {
  label: string;
  /** For what destroys data or stops service. It must name the target. */
  question?: string;
  /** What must be typed to go on, for what cannot be undone. */
  phrase?: string;
  /** Gives what to tell the operator. */
  run(): Promise<string>;
}

function confirmed({ label, question = '', phrase = '' }: Action): Promise<boolean> {
  const dialog = find<HTMLDialogElement>('#confirm');
  const field = find<HTMLInputElement>('#confirm input');
  const proceed = find<HTMLButtonElement>('#confirm .danger');
  show(find('#confirm p'), prose(question));
  show(find('#confirm label span'), 'Type this to go on:', prose(phrase));
  show(proceed, label);
  find('#confirm label').hidden = phrase === '';
  field.value = '';
  field.oninput = () => (proceed.disabled = field.value !== phrase);
  proceed.disabled = phrase !== '';
  proceed.onclick = () => dialog.close('yes');
  find('#confirm .cancel').onclick = () => dialog.close();
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === 'yes')));
}

/** The outcome stays in the card's `.outcome` until its next action. */
export async function act(card: string, action: Action): Promise<void> {
  if (action.question !== undefined && !(await confirmed(action))) return;
  const outcome = find(`${card} .outcome`);
  show(outcome, prose(`${action.label}: waiting for the service…`, 'quiet'));
  try {
    show(outcome, prose(await action.run()));
  } catch (error) {
    show(outcome, prose(`${action.label}: ${messageOf(error)}`, 'bad'));
  }
}

/** A second click does nothing while the first is under way. */
export function button(card: string, action: Action): HTMLElement {
  const made = element('button', '', action.label);
  let isBusy = false;
  made.onclick = async () => {
    if (isBusy) return;
    isBusy = true;
    await act(card, action);
    isBusy = false;
  };
  return made;
}
