// What the people of a graph write: profiles, posts, replies and reposts, as rows for an import.

const WORDS = `the a of and to in on for with at from that it was is we they not but just new old
  night train late again walked along river counted bridges instead release build server patch
  morning coffee weekend garden finally shipped reading about people think never always really
  thanks everyone question answer meeting tomorrow yesterday photo music concert city weather
  café naïve "quoted" it's 2 10 🎉 🙂`.split(/\s+/);
const [SHORTEST, LONGEST] = [20, 200];
const TAGS = 200;
const CHANCE = { repost: 0.15, reply: 0.15, hashtag: 0.2, mention: 0.15, link: 0.2 };
/** A reply or a repost is of one of this share of the latest posts. */
const RECENT = 0.02;
const SPAN_MS = 86_400_000;

const screenName = (id) => `user${BigInt(id).toString(36)}`.slice(0, 15);

function words(random, length) {
  let text = random.pick(WORDS);
  while (text.length < length) text += ` ${random.pick(WORDS)}`;
  return text;
}

export const profileOf = (random, id) => ({
  id,
  screen_name: screenName(id),
  name: words(random, 10).replace(/[^a-z ]/g, 'x'),
  data: { avatar: `https://img.example.org/${random.bytes(8).toString('hex')}.jpg` },
});

/** `people` are those whom it may mention. */
export function textOf(random, people) {
  const parts = [words(random, random.between(SHORTEST, LONGEST))];
  if (random.chance(CHANCE.mention)) parts.push(`@${screenName(random.pick(people))}`);
  if (random.chance(CHANCE.hashtag)) parts.push(`#topic${random.below(random.between(1, TAGS))}`);
  if (random.chance(CHANCE.link)) parts.push(`https://example.org/a/${random.below(1e9)}`);
  return parts.join(' ');
}

/** Oldest first. `followers` has each account's, and an account is as active as it is followed. */
export function generatePosts(random, followers, count) {
  const authors = [...followers].flatMap(([author, all]) => all.map(() => author));
  const writers = Array.from({ length: count }, () => random.pick(authors));
  const began = Date.now() - SPAN_MS;
  const [originals, reposts] = [[], new Set()];

  function draw(writer, id) {
    const kind = random.fraction();
    const earlier = originals.at(-1 - random.below(count * RECENT));
    if (earlier && kind < CHANCE.repost + CHANCE.reply) {
      const user_id = random.pick(followers.get(earlier.user_id));
      const repost = `${user_id} ${earlier.id}`;
      if (kind < CHANCE.repost && !reposts.has(repost)) {
        reposts.add(repost);
        return { user_id, repost_of: earlier.id };
      }
      const text = `@${screenName(earlier.user_id)} ${textOf(random, writers)}`;
      return { user_id, text, reply_to: earlier.id };
    }
    originals.push({ user_id: writer, id });
    return { user_id: writer, text: textOf(random, writers) };
  }

  return writers.map((writer, at) => ({
    ...draw(writer, at + 1),
    external_id: at + 1,
    created_at: new Date(began + (at * SPAN_MS) / count).toISOString(),
  }));
}
