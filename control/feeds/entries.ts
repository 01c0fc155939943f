import { SaxesParser, type SaxesTagNS } from 'saxes';

export interface FoundEntry {
  /** The indexes of its first `<` and its last `>`. */
  first: number;
  last: number;
  id: string;
  link: string;
}

const DEEPEST = 100;
export const MOST_ENTRIES = 5000;
/** The parser's work goes with elements times depth, and attributes times a namespace's length. */
const MOST_PARTS = 150_000;
const LONGEST_NAMESPACE = 256;

const ATOM = 'http://www.w3.org/2005/Atom';
const OLD_ATOM = 'http://purl.org/atom/ns#';
const RDF = 'http://www.w3.org/1999/02/22-rdf-syntax-ns#';
const RSS_1 = ['http://purl.org/rss/1.0/', 'http://my.netscape.com/rdf/simple/0.9/'];

/** A dialect's elements, from below the root down to an entry, and their namespace. */
interface Dialect {
  path: string[];
  uris: string[];
}

function dialectOf({ local, uri }: SaxesTagNS): Dialect {
  if (local === 'feed' && [ATOM, OLD_ATOM].includes(uri)) return { path: ['entry'], uris: [uri] };
  if (local === 'rss') return { path: ['channel', 'item'], uris: [uri] };
  if (local === 'RDF' && uri === RDF) return { path: ['item'], uris: RSS_1 };
  throw new Error('The root is not that of a feed.');
}

const about = ({ attributes }: SaxesTagNS): string =>
  Object.values(attributes).find(({ uri, local }) => uri === RDF && local === 'about')?.value ?? '';

/** A DTD is never read, so what it may declare stands for itself. */
const unexpanded = (predefined: Record<string, string>): Record<string, string> =>
  new Proxy(predefined, {
    get: (known, name: string) => known[name] ?? (/[\s<&]/.test(name) ? undefined : `&${name};`),
  });

/** Throws unless the text is a well-formed feed within the limits. */
export function findEntries(text: string): FoundEntry[] {
  const parser = new SaxesParser({ xmlns: true });
  const entries: FoundEntry[] = [];
  let dialect: Dialect = { path: [], uris: [] };
  // `matched` counts the open elements that lie on the dialect's path, the root among them.
  let [depth, matched] = [0, 0];
  const shown = { isFeed: false };
  let entry: FoundEntry | undefined;
  let field: 'id' | 'link' | undefined;
  let parts = 0;

  function countPart(): void {
    if (++parts > MOST_PARTS) throw new Error('There are too many elements and attributes.');
  }

  function openField({ local, attributes: { href, rel } }: SaxesTagNS, into: FoundEntry): void {
    if ((local === 'id' || local === 'guid') && !into.id) field = 'id';
    if (local !== 'link' || into.link) return;
    if (!href) field = 'link';
    else if (!rel || rel.value === 'alternate') into.link = href.value;
  }

  parser.on('doctype', () => (parser.ENTITIES = unexpanded(parser.ENTITIES)));
  parser.on('attribute', ({ name, value }) => {
    countPart();
    if (name.startsWith('xmlns') && value.length > LONGEST_NAMESPACE)
      throw new Error('A namespace is too long.');
  });
  parser.on('opentag', (tag) => {
    countPart();
    if (++depth > DEEPEST) throw new Error('The elements nest too deep.');
    if (depth === 1) {
      dialect = dialectOf(tag);
      matched = 1;
    }
    if (!dialect.uris.includes(tag.uri)) return;
    // Other RDF has the same root as RSS 1.0.
    shown.isFeed = true;
    if (depth !== matched + 1) return;
    if (entry) openField(tag, entry);
    else if (tag.local === dialect.path[depth - 2] && ++matched > dialect.path.length) {
      const first = text.lastIndexOf('<', parser.position - 1);
      entry = { first, last: first, id: about(tag), link: '' };
      if (entries.push(entry) > MOST_ENTRIES) throw new Error('There are too many entries.');
    }
  });
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (part: string) => {
      if (entry && field) entry[field] += part;
    });
  }
  parser.on('closetag', () => {
    if (depth === matched + 1) field = undefined;
    if (depth-- !== matched) return;
    matched--;
    if (entry) entry.last = parser.position - 1;
    entry = undefined;
  });
  parser.write(text).close();
  if (!shown.isFeed) throw new Error('The RDF is not RSS.');
  return entries;
}
