import t from 'tap';
import { findMentions } from '../../../dist/social/posts/mentions.js';
import { nameKey } from '../../../dist/social/users/names.js';

const NAMES = [
  'kim',
  'bob',
  'Zoë',
  'Жук',
  '田中',
  '東京',
  'किरण',
  'สมชาย',
  'bobさん',
  'bob--x',
  'lee-',
];

async function mentioned(text, names = NAMES) {
  const users = names.map((name, index) => [
    nameKey(name),
    { id: BigInt(index), screenName: name },
  ]);
  const [found] = await findMentions(
    [text],
    async (asked) => new Map(users.filter(([key]) => asked.includes(key))),
  );
  return found.mentions.map((id) => names[id]);
}

t.test('a name in running text is a mention', async (t) => {
  const texts = [
    ...['@kim', '@KIM, @kim!', '(@kim)', '.@kim', '*@kim*', "@kim's", '@kim.', '@kim...so'],
    ...['@kimさん', '请@kim 看', '请@kim看一下', '@kim님', 'ถึง@kimครับ', '@kim.请看', '＠kim'],
    ...[
      '❤️@kim',
      '1️⃣@kim',
      '@kim❤️',
      '@kim--thanks',
      'so--@kim',
      '@kim- yes',
      '@kim—thanks',
      'hi!@kim',
      'awww.@kim',
    ],
    ...['https://x.example/ @kim', '见https://x.example/，@kim', `@kim${'さ'.repeat(200)}`],
  ];
  for (const text of texts) t.strictSame(await mentioned(text), ['kim'], text.slice(0, 40));
});

t.test('an address, a link or a longer word is none', async (t) => {
  const texts = [
    ...['@kim:matrix.example', '@kim:chat-1.example:8448'],
    ...['@kim.park', '@kim@other.example', '@kim＠other', '@kimさん@other.example', '@bob@kim'],
    ...['https://x.example/?u=@kim', 'https://x.example/a,@kim', 'x.example/?u=@kim', 'a/@kim'],
    ...[
      'www.x.example?u=@kim',
      '@kim://x',
      'https://x.example/日本?a,@kim',
      'f*!@kim',
      'f*@kim',
      'f#$@kim',
      'me@kim',
      'e\u0301@kim',
      '@@kim',
    ],
    ...['@kimberly', '@kim-park', '@kim_', '@kim2', '@kimберли', '@田中太郎', '@東京タワー'],
  ];
  for (const text of texts) t.strictSame(await mentioned(text), [], text);
});

t.test('names in any script work, and the longest that somebody has wins', async (t) => {
  for (const name of NAMES) t.strictSame(await mentioned(`hi @${name}!`), [name], name);
  t.strictSame(await mentioned('@zoe\u0308 @жук'), ['Zoë', 'Жук']);
  t.strictSame(await mentioned('@田中さんと@kimさん@bobくん'), ['田中', 'kim', 'bob']);
});

t.test('only the first 50 distinct names count', async (t) => {
  const names = Array.from({ length: 60 }, (_, index) => `u${index}`);
  const text = names.map((name) => `@${name} @${name.toUpperCase()}`).join(' ');
  t.strictSame(await mentioned(text, names), names.slice(0, 50));
});
