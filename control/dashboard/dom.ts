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

export type Tone = 'good' | 'warn' | 'bad' | 'quiet';

export const badge = (tone: Tone, text: string) => element('span', `badge ${tone}`, text);

export function table(heads: string[], rows: Content[][], whenEmpty: string): HTMLElement {
  if (rows.length === 0) return element('p', 'quiet', whenEmpty);
  // On a phone each row is a block, whose cells need their headings beside them.
  const cell = (content: Content, at: number) => {
    const made = element('td', '', content);
    if (heads.length > 2) made.dataset.head = heads[at];
    return made;
  };
  const head = element('tr', '', ...heads.map((text) => element('th', '', text)));
  const body = element('tbody', '', ...rows.map((cells) => element('tr', '', ...cells.map(cell))));
  return element('table', '', element('thead', '', head), body);
}
