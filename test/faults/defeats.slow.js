// Each is a fault that the other runs survive, with the one defence against it taken away.
import t from 'tap';
import { contains } from '../harness/assert.js';
import { until } from '../harness/until.js';
import { startControl } from '../module/peers.js';
import { cutOff, delayStores, isService } from './faults.js';
import { Trial } from './trial.js';

const CAS_FIELD = [16, 24];

async function expectViolation(t, defeat) {
  const trial = await Trial.start(t, { seed: t.name, replicas: 1 });
  t.strictSame(trial.violations, [], 'all is well at first');
  const hold = () => until(() => trial.violations.length > 0, 'the checker to object');
  await defeat({ site: trial.site, random: trial.random, hold });
  const [{ subject, fault }] = trial.violations;
  contains(t, fault, /^(shows|lacks|counts) /, `a page of ${subject} ${fault}`);
}

t.test('the checker objects when the module never hears that a node is out', (t) =>
  expectViolation(t, async (scene) => {
    const { trustProxy, nodes } = scene.site;
    const state = await scene.site.trustState();
    trustProxy.target = (await startControl(t, () => state)).address;
    trustProxy.drop();
    const proxies = nodes.map(({ proxy }) => proxy);
    await cutOff(proxies, isService, scene);
  }),
);

t.test('the checker objects when late stores ignore CAS', (t) =>
  expectViolation(t, (scene) => delayStores(scene, (store) => store.fill(0, ...CAS_FIELD))),
);
