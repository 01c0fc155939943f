// Other people's feeds that bend their format's rules, or do not say how they are encoded.
import iconv from 'iconv-lite';
import t from 'tap';
import { newEntries } from '../../../dist/delivery/syndication/foreign.js';

const XML = 'application/xml';
const DECLARATION = '<?xml version="1.0"?>';
const RDF = 'xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"';
const RSS_1 = 'xmlns="http://purl.org/rss/1.0/"';
const rss = (inner) => `<rss version="2.0"><channel><title>Tides</title>${inner}</channel></rss>`;
const item = (id) => `<item><guid>urn:${id}</guid></item>`;

function news(before, after, type = XML) {
  const { seen } = newEntries(Buffer.from(before), type, new Map());
  return newEntries(Buffer.from(after), type, seen).body;
}

t.test('a new item is found, and sent alone', async (t) => {
  const feeds = {
    'beside the channel': (items) => `<rss><channel><ttl>5</ttl></channel>${items}</rss>`,
    'with no channel': (items) => `<rss>${items}</rss>`,
    'in a wrapper': (items) => rss(`<items>${items}</items>`),
    "inside RSS 1.0's channel": (items) =>
      `<r:RDF ${RDF} ${RSS_1}><channel>${items}</channel></r:RDF>`,
    'after a line break': (items) => `\n${DECLARATION}${rss(items)}`,
    'after marks and blanks': (items) => `\ufeff\r\n \t\ufeff${DECLARATION}${rss(items)}`,
  };
  for (const [name, feed] of Object.entries(feeds)) {
    const sent = news(feed(item('ebb')), feed(item('flood') + item('ebb')));
    t.equal(sent?.toString(), feed(item('flood')), name);
  }
});

t.test('a document whose entries cannot be told is not taken for a feed', async (t) => {
  const documents = [
    '<feed xmlns="http://www.w3.org/2005/Atom"><entry xmlns=""><id>1</id></entry></feed>',
    `<r:RDF ${RDF}><channel ${RSS_1}/>${item('ebb')}</r:RDF>`,
    rss('<Item><guid>1</guid></Item>'),
    rss(`<x:list xmlns:x="urn:x">${item('ebb')}</x:list>`),
  ];
  for (const text of documents) t.equal(newEntries(Buffer.from(text), XML, new Map()), undefined);
});

t.test('a declaration counts after blanks too', async (t) => {
  const start = '\n<?xml version="1.0" encoding="Shift_JIS"?>';
  // Only as Shift_JIS is this a name.
  const bytes = (items) => iconv.encode(start + rss(`<表/>${items}`), 'shift_jis');
  t.strictSame(news(bytes(item(1)), bytes(item(2) + item(1))), bytes(item(2)));
});

t.test('an encoding is never guessed', async (t) => {
  const feed = rss(item('ebb'));
  const unread = {
    'UTF-16 that nothing declares': [iconv.encode(feed, 'utf-16le'), XML],
    'UTF-32 that nothing declares': [iconv.encode(feed, 'utf-32be'), XML],
    'UTF-16 in no declared byte order': [
      iconv.encode(feed, 'utf-16le'),
      'text/xml; charset=utf-16',
    ],
    'an encoding that has several forms of a bracket': [
      Buffer.from(feed),
      'text/xml; charset=utf-7',
    ],
    'an unknown charset': [Buffer.from(feed), 'text/xml; charset=runic'],
    'a false charset': [Buffer.from(feed), 'text/xml; charset=utf-16le'],
    'an unknown declaration': [Buffer.from(`<?xml version="1.0" encoding="runic"?>${feed}`), XML],
  };
  for (const [name, [body, type]] of Object.entries(unread)) {
    t.equal(newEntries(body, type, new Map()), undefined, name);
  }
});
