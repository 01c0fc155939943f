import { readFile } from 'node:fs/promises';
import { mapKeys } from 'es-toolkit';
import t from 'tap';
import { CardKind } from '../../../dist/api/cards/card.js';
import { reactorsKind } from '../../../dist/social/reactions/reactions.js';
import { JOURNAL_KIND } from '../../../dist/store/cache/journal.js';
import { KIND_ROWS, KINDS } from '../../../dist/store/lists/kinds.js';
import { InnerKind, Kind } from '../../../dist/store/lists/list.js';

const snakeCase = (name) => name.replace(/-|(?=[A-Z])/g, '_').toUpperCase();

t.test('native/sk_key.h gives each kind that it names the same letter', async (t) => {
  const header = await readFile(new URL('../../../native/sk_key.h', import.meta.url), 'utf8');
  const { nameHolder, ...inner } = InnerKind;
  const named = Object.entries({
    ...Kind,
    ...inner,
    ...mapKeys(CardKind, (_, name) => `${name}Card`),
    holder: nameHolder,
    reposters: Kind['post-reposters'],
    likers: reactorsKind('like').letter,
    journal: JOURNAL_KIND,
  });
  const letters = new Map(named.map(([name, letter]) => [snakeCase(name), letter]));
  const defined = [...header.matchAll(/^#define SK_KIND_(\w+) +"(.*)"/gm)];
  t.not(defined.length, 0);
  for (const [, name, letter] of defined) t.equal(letters.get(name), letter, name);
});

t.test('each kind has a capital letter of its own', async (t) => {
  const letters = [...KIND_ROWS.map(({ letter }) => letter), ...Object.values(InnerKind)];
  t.strictSame([...new Set(letters.filter((letter) => /^[A-Z]$/.test(letter)))], letters);
});

t.test('the two sides of an edge mirror each other', async (t) => {
  for (const kind of KIND_ROWS.filter(({ opposite }) => opposite)) {
    const { opposite, ownerIsUser, idsAreUsers } = KINDS[kind.opposite];
    t.strictSame(
      [opposite, ownerIsUser, idsAreUsers],
      [kind.name, kind.idsAreUsers, kind.ownerIsUser],
    );
  }
});

t.test('account jobs can find and lock every list that holds users', async (t) => {
  for (const kind of KIND_ROWS.filter(({ idsAreUsers }) => idsAreUsers)) {
    t.equal(kind.ownerIsUser || kind.opposite !== undefined || kind.ofPosts, true, kind.name);
    t.ok(kind.opposite ?? kind.holdersIn ?? kind.ofPosts ?? kind.indexed, `${kind.name}: no scan`);
    if (kind.outlastsSuspension) t.strictSame([kind.opposite, kind.readers], [kind.name, 'nobody']);
  }
});
