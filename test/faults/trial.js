import assert from 'node:assert/strict';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { succeeded } from '../harness/graph.js';
import { assertFactsAgree } from '../harness/model/facts.js';
import { WHOLE_ROUTES } from '../harness/model/module-share.js';
import { act, drained } from '../harness/posts.js';
import { seededRandom, until } from '../harness/stack.js';
import { ChannelReader } from './channel-reader.js';
import { faultOf, idsIn } from './checker.js';
import { Circle, HOSTS } from './circle.js';
import { CircleReader } from './circle-reader.js';
import { History } from './history.js';
import { Reader } from './readers.js';
import { Site } from './site.js';
import { CHANNELS, CLOSED, USERS, Writer } from './writers.js';

/** Enough that some read on while others hang on a frozen process. */
const READERS = 6;
const PAUSE_MS = { write: 40, read: 25, circle: 25, poll: 20, check: 100 };
const MOST_VIOLATIONS = 10;
const RECOVERED_SHARE = 0.9;
/** Of each route's whole pages, over a run that is mostly faults and their cold caches. */
const SHARE_UNDER_FAULTS = 0.15;

/** Traffic on a site, with its history checked as it goes. */
export class Trial {
  history = new History();
  counts = {};
  /** The first few, each as {fault, during, ...read}. */
  violations = [];
  #during = 'the start';
  #running = true;
  #tasks = new Set();
  #failure;

  /** `prepare(stack)` runs before any traffic. */
  static async start(t, { seed, replicas, settings, prepare, kind = Site }) {
    const trial = new Trial();
    trial.site = await kind.start(t, replicas, settings);
    trial.randomFor = (name) => seededRandom(`${seed}/${replicas}/${name}`);
    t.teardown(() => trial.#stopTraffic());
    await prepare?.(trial.site.stack);
    await trial.#startTraffic();
    return trial;
  }

  tally = (name) => (this.counts[name] = (this.counts[name] ?? 0) + 1);

  /** Runs a fault, and gives the milliseconds that recovery then took. Throws if there is none. */
  async suffer(name, fault, hold) {
    this.#during = name;
    await fault({ site: this.site, random: this.random, hold });
    const healedAt = performance.now();
    await this.#recover();
    const tookMs = performance.now() - healedAt;
    await Promise.all(this.circles.map((circle) => circle.audit()));
    return tookMs;
  }

  /** Reads all that was written: as the cache has it, and then as the database does. */
  async finish() {
    await this.#stopTraffic();
    if (this.#failure) throw this.#failure;
    this.#during = 'the last reading';
    await drained(this.site.stack);
    await this.#readEverything();
    succeeded(await this.site.stack.admin.post('/admin/cache/flush'));
    await this.#readEverything();
    await this.#check();
    this.#assertModuleTookPart();
    const posts = USERS.flatMap((user) => this.history.live(`posts/${user}`)).map(({ id }) => id);
    // Some of these users' follows were imported, and so made no notification.
    await assertFactsAgree(this.site.stack, USERS.map(Number), {
      types: ['repost'],
      posts,
      channels: CHANNELS,
      closed: [CLOSED],
    });
  }

  #assertModuleTookPart() {
    for (const route of WHOLE_ROUTES) {
      const [hits, misses] = ['hit', 'missed'].map((how) => this.counts[`${route} ${how}`] ?? 0);
      const isEnough = hits > 0 && hits >= SHARE_UNDER_FAULTS * (hits + misses);
      assert.ok(isEnough, `the module answered ${hits} of ${route}, and the service ${misses}`);
    }
  }

  async #readEverything() {
    await this.prober.readEverything();
    await this.channelReader.readEverything();
    for (const circle of this.circles) {
      await circle.audit();
      await new CircleReader(this, circle, this.randomFor('last reading')).readEverything();
    }
  }

  async #startTraffic() {
    const { randomFor } = this;
    this.random = randomFor('faults');
    this.prober = new Reader(this, randomFor('prober'));
    this.channelReader = new ChannelReader(this, randomFor('reader of channels'));
    await act(this.site.stack, 'service', 'channels/update', { channel: CLOSED, closed: true });
    const writers = USERS.map((user) => new Writer(this, user, randomFor(`writer ${user}`)));
    this.circles = HOSTS.map((host) => new Circle(this, host, randomFor(`circle ${host}`)));
    await Promise.all([...writers, ...this.circles].map((writer) => writer.fill()));
    for (const writer of writers) this.repeat(() => writer.step(), PAUSE_MS.write);
    for (let index = 0; index < READERS; index++) {
      const reader = new Reader(this, randomFor(`reader ${index}`));
      this.repeat(() => reader.step(), PAUSE_MS.read);
    }
    for (const circle of this.circles) {
      const reader = new CircleReader(this, circle, randomFor(`reader of ${circle.host}`));
      this.repeat(() => circle.step(), PAUSE_MS.circle);
      this.repeat(() => reader.step(), PAUSE_MS.read);
    }
    this.repeat(() => this.channelReader.step(), PAUSE_MS.read);
    const poller = new Reader(this, randomFor('poller'));
    this.repeat(() => poller.poll(), PAUSE_MS.poll);
    this.repeat(() => this.#check(), PAUSE_MS.check);
    await this.#recover();
  }

  async #recover() {
    const { writes } = this.counts;
    await this.site.whenWhole();
    const recovered = async () => {
      assert.ok(this.counts.writes > writes + USERS.length, 'writes do not go on');
      const share = await this.prober.moduleShare();
      assert.ok(share >= RECOVERED_SHARE, `the module answers ${share} of repeated reads`);
      return true;
    };
    await until(
      () => this.#failure || recovered(),
      `recovery after: ${this.#during}`,
      this.site.patience,
    );
    if (this.#failure) throw this.#failure;
  }

  /** Runs `step` over and over until the traffic stops. An error in it fails the trial. */
  repeat(step, pauseMs) {
    const loop = async () => {
      while (this.#running) await step().then(() => sleep(pauseMs));
    };
    this.#watch(loop());
  }

  #watch(work) {
    const task = work
      .catch((error) => (this.#failure ??= error))
      .finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
    return task;
  }

  #stopTraffic() {
    this.#running = false;
    return Promise.all(this.#tasks);
  }

  async #check() {
    for (const read of this.history.takeReads()) {
      // The proxies run in this process too.
      await nextTurn();
      this.tally('reads checked');
      const fault = faultOf(this.history, read);
      if (fault && this.tally('violations') <= MOST_VIOLATIONS) {
        const body = { ...(!read.whole && read.body), ids: idsIn(read)?.slice(0, 30).join() };
        this.violations.push({ fault, during: this.#during, ...read, body });
      }
    }
    this.history.forgetThePast();
  }
}
