import t from 'tap';
import {
  describeCluster,
  withNodeBack,
  withNodeOut,
  withNodes,
  withSettings,
} from '../../dist/store/cache/nodes/state.js';
import { addon } from '../../dist/base/addon.js';
import { range } from '../harness/graph.js';
import { seededRandom } from '../harness/random.js';

const spec = (port, weight = 1, pools = 3) => ({
  name: `10.0.0.1:${port}`,
  address: `10.0.0.1:${port}`,
  weight,
  pools,
});
const stateOf = (specs, replicas = 1) =>
  withSettings(undefined, specs, { replicas, leaseMs: 1000 });
const keys = range(0, 10_000).map((owner) => ({ kind: 'F', owner: BigInt(owner) }));

/** For each key, its "NODE KEY" on every replica. */
function placements(state, some = keys) {
  const ring = new addon.Ring(describeCluster(state));
  return some.map((key) =>
    ring.place(key).map((place) => `${state.nodes[place.node].name} ${place.key}`),
  );
}

const share = (all, holds) => all.filter(holds).length / all.length;
const near = (t, found, expected) =>
  t.ok(Math.abs(found / expected - 1) < 0.2, `${found} is about ${expected}`);

t.test('adding or removing one node of five moves a fifth of the keys', async (t) => {
  const four = stateOf([1, 2, 3, 4].map((port) => spec(port)));
  const five = withNodes(
    four,
    [1, 2, 3, 4, 5].map((port) => spec(port)),
    1,
  );
  const less = withNodes(
    five,
    [1, 3, 4, 5].map((port) => spec(port)),
    1,
  );
  const [a, b, c] = [four, five, less].map((state) => placements(state).flat());
  near(
    t,
    share(a, (place, index) => place !== b[index]),
    0.2,
  );
  near(
    t,
    share(b, (place, index) => place !== c[index]),
    0.2,
  );
  t.ok(b.every((place, index) => place === a[index] || place.startsWith('10.0.0.1:5 ')));
});

t.test('weights, pools and replicas', async (t) => {
  near(
    t,
    share(placements(stateOf([spec(1, 3), spec(2)])).flat(), (place) => /:1 /.test(place)),
    0.75,
  );

  const pooled = stateOf([spec(1, 1, 1), spec(2, 1, 1), spec(3, 1, 2)], 2);
  const nodesOf = (kind) => {
    const places = placements(
      pooled,
      keys.slice(0, 100).map((key) => ({ ...key, kind })),
    );
    return new Set(
      places.map((replicas) =>
        replicas
          .map((place) => place[9])
          .sort()
          .join(''),
      ),
    );
  };
  for (const kind of ['F', 'M', 'likes']) t.strictSame(nodesOf(kind), new Set(['12']));
  for (const kind of ['I', 'P', 'S', 'V', 'W']) t.strictSame(nodesOf(kind), new Set(['3']));
});

t.test("a list's keys stay together, until it is huge", async (t) => {
  const state = stateOf([1, 2, 3].map((port) => spec(port)));
  const nodes = (blocks) =>
    new Set(
      placements(
        state,
        blocks.map((block) => ({ ...keys[7], block })),
      ).map(([place]) => place[9]),
    );
  t.equal(nodes([undefined, ...range(0, 256)]).size, 1);
  t.equal(nodes(range(0, 20_000)).size, 3);
});

t.test('no key is ever read again in a place that has missed writes', async (t) => {
  const random = seededRandom('ring');
  const some = keys.slice(0, 150);
  let [returns, unfenced] = [0, 0];
  for (const replicas of [1, 2, 3]) {
    let state = stateOf(
      [1, 2, 3].map((port) => spec(port)),
      replicas,
    );
    const left = new Set();
    for (let step = 0; step < 150; step++) {
      const before = placements(state, some).flat();
      const node = random.pick(state.nodes);
      state = { ...state, fence: undefined };
      if (node.status === 'out') state = withNodeBack(state, node);
      else if (node.status === 'in' && random.chance(0.3)) state = withNodeOut(state, node, 'x');
      else
        state = withNodes(
          state,
          random
            .shuffled(range(1, 6))
            .slice(random.below(3))
            .map((port) => spec(port)),
          replicas,
        );

      const after = new Set(placements(state, some).flat());
      const leaving = before.filter((place) => !after.has(place));
      returns += [...after].filter((place) => left.has(place)).length;
      if (leaving.length > 0 && !state.fence) unfenced++;
      for (const place of leaving) left.add(place);
    }
    t.ok(left.size > 1000, 'many keys moved');
  }
  t.strictSame({ returns, unfenced }, { returns: 0, unfenced: 0 });
});
