/** Text ids that some layer is apt to escape, split, round or rewrite. A header can carry each. */
export const AWKWARD_IDS = [
  'auth0|12ab',
  `"it's"`,
  'back\\slash\\',
  '100%25%',
  'a/../b?c=d&e#f+g',
  'x.json',
  '<b>&amp;</b>',
  'two  words',
  '🧶 voilà',
  '007',
  '7',
  '18446744073709551616',
  '@ada:example.org',
  'null',
  'é'.repeat(64),
];
