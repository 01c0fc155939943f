import t from 'tap';
import { tagsIn } from '../../../dist/social/channels/hashtags.js';
import { parseChannel } from '../../../dist/social/channels/names.js';
import { range } from '../../harness/graph.js';

const TEXTS = {
  '#Alps, #ALPS and (#alps_2).': ['alps', 'alps_2'],
  '#Straße #STRASSE #cafe\u0301 #café': ['strasse', 'café'],
  '#Москва #हिन्दी #می\u200cخواهم': ['москва', 'हिन्दी', 'می\u200cخواهم'],
  '今日は＃東京タワー。＃ＡＢＣ': ['東京タワー', 'abc'],
  '❤️#love #2nd': ['love', '2nd'],
  'https://example.org/a#b www.example.org#c example.org/#d example.org#e example.org?q=#f': [],
  'see https://example.org/#a #real': ['real'],
  'C#m &#x27; ##twice #1 #_ # alone #\ufe0f\u20e3': [],
  [`#${'é'.repeat(64)} #${'é'.repeat(65)}`]: ['é'.repeat(64)],
  [range(0, 12)
    .map((n) => `#t${n} #T${n}`)
    .join(' ')]: range(0, 10).map((n) => `t${n}`),
};

t.test('hashtags are found in any script, and not in links', async (t) => {
  for (const [text, tags] of Object.entries(TEXTS)) {
    t.strictSame(
      tagsIn(text),
      tags.map((tag) => `tag:${tag}`),
      text,
    );
  }
});

t.test("only a tag's name ignores letter case", async (t) => {
  t.strictSame(['tag:Alps', 'place:Paris, 7e', 'film:a:B'].map(parseChannel), [
    'tag:alps',
    'place:Paris, 7e',
    'film:a:B',
  ]);
  for (const bad of [
    'alps',
    'tag:',
    ':a',
    'Tag:a',
    'group:a\nb',
    'group:\ud800',
    `group:${'é'.repeat(65)}`,
  ]) {
    t.equal(parseChannel(bad), undefined, JSON.stringify(bad));
  }
});

t.test('blanks at the end make no other channel', async (t) => {
  t.equal(parseChannel('group:a b \u00a0'), 'group:a b');
  t.equal(parseChannel('group: '), undefined);
});
