// 60% home reads, 30% user reads and 10% posts, with each post watched from one follower's home.
import { setTimeout as sleep } from 'node:timers/promises';
import { fromModule, succeeded } from '../../harness/graph.js';
import { seededRandom } from '../../harness/random.js';
import { offer } from './offer.js';
import { HOME_PATH, POST_TEXT } from './timelines.js';

/** Past this many, the server is not holding the rate, and more would only use up sockets. */
const MOST_IN_FLIGHT = 500;
const FIRST_LOOK_AGAIN_MS = 2;
const VISIBLE_WITHIN_MS = 60_000;

export const userPath = (author) => `/1.1/statuses/user_timeline/ids.json?user_id=${author}`;

async function whenVisible(http, token, id) {
  const started = performance.now();
  const query = { since_id: BigInt(id) - 1n, max_id: id };
  for (;;) {
    const reply = await http.get(HOME_PATH, { token, query });
    if (reply.status !== 503 && succeeded(reply).json.ids.includes(id)) return;
    const waited = performance.now() - started;
    if (waited > VISIBLE_WITHIN_MS) throw new Error(`post ${id} never reached a follower's home`);
    // Looks thin out, so that watching a slow delivery does not slow it further.
    await sleep(Math.max(FIRST_LOOK_AGAIN_MS, waited / 5));
  }
}

/** Each request is made for one of the `follows`: {reader, author, and a token for each}. */
export async function driveMix(http, follows, load) {
  const random = seededRandom('mix');
  const seen = { homeMs: [], userMs: [], visibleMs: [], authors: [], fromModule: 0, turnedAway: 0 };
  const actions = {
    home: {
      send: ({ readerToken }) => http.get(HOME_PATH, { token: readerToken }),
      record(reply, _follow, due) {
        seen.homeMs.push(performance.now() - due);
        if (fromModule(reply)) seen.fromModule++;
      },
    },
    user: {
      send: ({ author, readerToken }) => http.get(userPath(author), { token: readerToken }),
      record: (_reply, _follow, due) => seen.userMs.push(performance.now() - due),
    },
    post: {
      send: ({ authorToken }) =>
        http.post('/1.1/statuses/update.json', { token: authorToken, form: { status: POST_TEXT } }),
      async record(reply, { author, readerToken }, due) {
        seen.authors.push(author);
        await whenVisible(http, readerToken, reply.json.id_str);
        seen.visibleMs.push(performance.now() - due);
      },
    },
  };

  let inFlight = 0;
  await offer(load, async (due) => {
    const [draw, follow] = [random.fraction(), random.pick(follows)];
    const { send, record } = actions[draw < 0.6 ? 'home' : draw < 0.9 ? 'user' : 'post'];
    if (inFlight >= MOST_IN_FLIGHT) return seen.turnedAway++;
    inFlight++;
    const reply = await send(follow);
    if (reply.status === 503) seen.turnedAway++;
    else await record(succeeded(reply), follow, due);
    inFlight--;
  });
  return seen;
}
