import { SaxesParser, type SaxesTagNS } from 'saxes';

interface FoundEntry {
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

/** What a dialect calls an entry, and its namespaces. */
interface Dialect {
  entry: string;
  uris: string[];
}

function dialectOf({ local, uri }: SaxesTagNS): Dialect {
  if (local === 'feed' && [ATOM, OLD_ATOM].includes(uri)) return { entry: 'entry', uris: [uri] };
  if (local === 'rss') return { entry: 'item', uris: [uri] };
  if (local === 'RDF' && uri === RDF) return { entry: 'item', uris: RSS_1 };
  throw new Error('The root is not that of a feed.');
}

const about = ({ attributes }: SaxesTagNS): string =>
  Object.values(attributes).find(({ uri, local }) => uri === RDF && local === 'about')?.value ?? '';

/** A DTD is never read, so what it may declare stands for itself. */
const unexpanded = (predefined: Record<string, string>): Record<string, string> =>
  new Proxy(predefined, {
    get: (known, name: string) => known[name] ?? (/[\s<&]/.test(name) ? undefined : `&${name};`),
  });

/**
 * Entries count wherever the dialect's own elements hold them: many feeds misplace theirs.
 * Throws unless the text is a well-formed feed within the limits.
 */
export function findEntries(text: string): FoundEntry[] {
  // Templates often leave blanks before the declaration, which XML forbids.
  const blanks = text.length - text.trimStart().length;
  const parser = new SaxesParser({ xmlns: true });
  const entries: FoundEntry[] = [];
  let dialect: Dialect = { entry: '', uris: [] };
  // `matched` counts the open elements of the dialect, from the root down to an entry at most.
  let [depth, matched] = [0, 0];
  const shown = { isFeed: false, hasLookalike: false };
  // A lookalike has an entry's name, in any case and namespace, and holds elements.
  let previous = { depth: Infinity, name: '' };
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
    if (depth > previous.depth && previous.name === dialect.entry) shown.hasLookalike = true;
    previous = { depth, name: tag.local.toLowerCase() };
    if (!dialect.uris.includes(tag.uri)) return;
    // Other RDF has the same root as RSS 1.0.
    shown.isFeed = true;
    if (depth !== matched + 1) return;
    if (entry) return openField(tag, entry);
    matched++;
    if (tag.local !== dialect.entry) return;
    const first = text.lastIndexOf('<', blanks + parser.position - 1);
    entry = { first, last: first, id: about(tag), link: '' };
    if (entries.push(entry) > MOST_ENTRIES) throw new Error('There are too many entries.');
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
    if (entry) entry.last = blanks + parser.position - 1;
    entry = undefined;
  });
  parser.write(text.slice(blanks)).close();
  if (!shown.isFeed) throw new Error('The RDF is not RSS.');
  // Taken for an empty feed, it would never have news.
  if (shown.hasLookalike && entries.length === 0) throw new Error('The entries cannot be told.');
  return entries;
}
