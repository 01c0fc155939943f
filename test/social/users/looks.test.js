import t from 'tap';
import { areAlike, describeInvisible, looksOf } from '../../../dist/social/users/looks.js';

const alike = ([one, other]) =>
  looksOf(one).some((look) => looksOf(other).includes(look)) && areAlike(one, other);

t.test('names that look the same', async (t) => {
  const pairs = [
    ['kelly', 'kelly\ufe0f'],
    ['kelly', 'kel\u3164ly'],
    ['kelly', 'ｋｅｌｌｙ'],
    ['kelly', 'ＫＥＬＬＹ'],
    ['kelly', '𝐤𝐞𝐥𝐥𝐲'],
    ['kelly', 'k\u0435lly'],
    ['kelly', '\u041a\u0415LLY'],
    ['kelly', 'KeIIy'],
    ['Kelly', 'ke11y'],
    ['kelly', '\u043aelly'],
    ['kelly', '\u03baelly'],
    ['kelly', '\u043a\u043511\u0443'],
    ['kim', 'ki\u043c'],
    ['Tom', '\u0442om'],
    ['john', 'jo\u043dn'],
    ['bob', '\u0432ob'],
    ['Виктор', 'Виктop'],
    ['Виктор', 'BИKTOP'],
    ['lisa', 'Iisa'],
    ['Alex', 'AIex'],
    ['BILL', 'B1LL'],
    ['KIM', 'k\u0456m'],
    ['kim', 'ki\u0307m'],
    ['zoë', 'z\u043e\u0451'],
    ['pace', '\u0440\u0430\u0441\u0435'],
    ['pace', 'pa\u03f2e'],
    ['カタ', 'ｶﾀ'],
  ];
  for (const pair of pairs) t.ok(alike(pair), pair.join(' and '));
});

t.test('names that do not', async (t) => {
  const pairs = [
    ['mail', 'mali'],
    ['MAIL', 'MALI'],
    ['Ian', 'Lan'],
    ['IAN', 'LAN'],
    ['Iago', 'Lago'],
    ['jose', 'josé'],
    ['tom', 'Том'],
    ['anna', 'Анна'],
    ['たろう', 'タロウ'],
    ['محمد', 'محمود'],
    ['राम', 'रामा'],
    ['민수', '민서'],
  ];
  for (const pair of pairs) t.notOk(alike(pair), pair.join(' and '));
  t.strictSame(pairs.flat().filter(describeInvisible), []);
});

t.test('looks are stored, so they stay as they are', async (t) => {
  t.strictSame(looksOf('Ivan_Жук'), ['1297750666515957209', '1734321549344767840']);
});
