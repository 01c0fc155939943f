import t from 'tap';
import { toJson } from '../../../dist/api/http/json.js';
import { entitiesJson, repostEntitiesJson } from '../../../dist/api/public/entities-json.js';
import { tagsIn } from '../../../dist/social/channels/hashtags.js';

const named = [
  { id: 7n, screenName: 'Kim' },
  { id: 8n, screenName: '𠮷田' },
];
const postOf = (text) => ({ text, named, channels: tagsIn(text) });

/** What the indices of each kind cut out of the text. */
const cut = (text, entities) =>
  Object.values(entities).map((some) =>
    some.map(({ indices }) => [...text].slice(...indices).join('')),
  );

t.test('indices count code points, and entities never overlap', async (t) => {
  const cases = {
    '😀 #Alps 😀@kim https://a.example/x😀': [['#Alps'], ['@kim'], ['https://a.example/x']],
    '@kimさん @𠮷田 @KIM @nobody @kim': [[], ['@kim', '@𠮷田', '@KIM', '@kim'], []],
    '#a ＃A #1 C#m': [['#a', '＃A'], [], []],
    '见https://x.example/，@kim': [[], ['@kim'], ['https://x.example/']],
    '(example.com/a?u=@kim#b).': [[], [], ['example.com/a?u=@kim#b']],
    '#alps.com https://a.example/x—#b': [['#alps', '#b'], [], ['https://a.example/x']],
    'me@example.com javascript:alert(1) ftp://example.com 1.5 @kim@example.com': [[], [], []],
  };
  for (const [text, wanted] of Object.entries(cases)) {
    const post = postOf(text);
    t.strictSame(cut(text, entitiesJson(post)), wanted, text);
    const [tags, mentions, urls] = wanted;
    t.strictSame(
      cut(`RT @𠮷田: ${text}`, repostEntitiesJson(post, named[1], '𠮷田')),
      [tags, ['@𠮷田', ...mentions], urls],
      'and in a repost',
    );
  }
});

t.test("they have Twitter's shapes", async (t) => {
  t.strictSame(JSON.parse(toJson(entitiesJson(postOf('#Alps @kim example.com/a')))), {
    hashtags: [{ text: 'Alps', indices: [0, 5] }],
    user_mentions: [{ id: 7, id_str: '7', screen_name: 'Kim', name: null, indices: [6, 10] }],
    urls: [
      {
        url: 'example.com/a',
        expanded_url: 'http://example.com/a',
        display_url: 'example.com/a',
        indices: [11, 24],
      },
    ],
  });
});

t.test('past the limits, the rest is text', async (t) => {
  const tags = Array.from({ length: 11 }, (_, at) => `#t${at}`);
  const text = [...tags, tags[0]].join(' ');
  t.strictSame(cut(text, entitiesJson(postOf(text)))[0], [...tags.slice(0, 10), tags[0]]);
  const repeats = `${'#a @kim '.repeat(300)}#b @𠮷田`;
  t.strictSame(cut(repeats, entitiesJson(postOf(repeats))), [
    [...Array(100).fill('#a'), '#b'],
    [...Array(100).fill('@kim'), '@𠮷田'],
    [],
  ]);
  const { urls } = entitiesJson(postOf('https://www.a.com/x\n'.repeat(200)));
  t.strictSame(
    urls.map(({ url }) => url),
    Array(50).fill('https://www.a.com/x'),
  );
});
