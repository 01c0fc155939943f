export const uuidOf = (random) =>
  random
    .bytes(16)
    .toString('hex')
    .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

/** Each is another id, and each trips up some way of carrying text. A header can carry each. */
export const AWKWARD_IDS = [
  'auth0|12ab',
  '3f2b8c1e-9d4a-4e6f-8a7b-0c1d2e3f4a5b',
  '3F2B8C1E-9D4A-4E6F-8A7B-0C1D2E3F4A5B',
  '7',
  '007',
  'say "hi" \\ or\\',
  "<a href='x'>&amp;</a>",
  'a+b c%20d?e#f&g=h',
  'x.json',
  'a/../b',
  '100%25%',
  'two  words',
  '18446744073709551616',
  '@ada:example.org',
  'null',
  'Zoë 雪 🧶',
  'Zoe\u0308 雪 🧶',
  '"'.repeat(128),
  '&'.repeat(128),
  'é'.repeat(64),
  '__proto__',
];

/** As a header carries it: a character for each byte of UTF-8. */
export const asHeader = (id) => Buffer.from(id).toString('latin1');
