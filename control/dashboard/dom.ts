// Strings only ever become text nodes here.

export type Content = Node | string;

export function find<T extends Element = HTMLElement>(selector: string): T {
  const found = document.querySelector<T>(selector);
  if (!found) throw new Error(`The page lacks ${selector}.`);
  return found;
}

export function element(tag: string, className: string, ...content: Content[]): HTMLElement {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

/** Leaves what is unchanged alone, so that a refresh keeps the selection and is not read aloud. */
export function show(place: Element, ...content: Content[]): void {
  const fresh = place.cloneNode() as Element;
  fresh.append(...content);
  if (!fresh.isEqualNode(place)) place.replaceChildren(...fresh.childNodes);
}

/** For text from outside: it wraps anywhere, and its direction does not spread. */
export const prose = (text: string, className = '') => element('bdi', className, text);

export const badge = (tone: 'good' | 'warn' | 'bad', text: string) =>
  element('span', `badge ${tone}`, text);

export function table(heads: string[], rows: Content[][], whenEmpty: string): HTMLElement {
  if (rows.length === 0) return element('p', 'quiet', whenEmpty);
  const row = (tag: string, cells: Content[]) =>
    element('tr', '', ...cells.map((cell) => element(tag, '', cell)));
  const body = element('tbody', '', ...rows.map((cells) => row('td', cells)));
  return element('table', '', element('thead', '', row('th', heads)), body);
}
