// The faults of a whole cluster, in the form of those in faults.js.
import { signalGroup } from '../../dist/cli/stack/process-group.js';
import { until } from '../harness/until.js';
import { FAULTS } from './faults.js';

async function kill({ child }, { patience }) {
  const { pid } = child;
  signalGroup(pid, 'SIGKILL');
  const isBack = () => child.pid !== pid && child.spec.probe().then(() => true);
  await until(isBack, `${child.spec.name} to be back`, patience);
}

async function freeze({ child: { pid } }, hold) {
  signalGroup(pid, 'SIGSTOP');
  await hold().finally(() => signalGroup(pid, 'SIGCONT'));
}

/** Holds a fault until the other worker has taken over, so that this one returns with old work. */
const untilReplaced =
  (worker, { site, hold }) =>
  async () => {
    const isOut = async () => !(await site.shares(worker));
    await until(isOut, 'the worker to be struck off', site.patience);
    await site.whenDelivering();
    await hold();
  };

/** For a fault that must outlast a time-out, which `whenOver` shows to have passed. */
const lasting = (scene, whenOver) => ({ ...scene, hold: () => scene.hold().then(whenOver) });
const untilDelivering = (scene) => lasting(scene, () => scene.site.whenDelivering());

/** Galera's nodes learn each other's addresses, and would go round a relay. */
async function isolate(node, hold) {
  const set = (on) => node.sql(`SET GLOBAL wsrep_provider_options = 'gmcast.isolate=${on}'`);
  await set(1);
  await hold();
  await set(0);
}

export const CLUSTER_FAULTS = {
  'node killed': FAULTS['node killed'],
  'node frozen': (scene) => FAULTS['node frozen'](untilDelivering(scene)),
  'node cut off from nginx': (scene) => {
    const { site, random } = scene;
    const clients = site.fronts.map(({ nginx }) => nginx);
    const untilReading = lasting(scene, () => site.whenReading());
    return site.network.cut(clients, [random.pick(site.nodes)], untilReading);
  },
  'node cut off from one fan-out worker': (scene) => {
    const { site, random } = scene;
    const [worker, node] = [random.pick(site.fanouts), random.pick(site.nodes)];
    return site.network.cut([worker], [node], untilDelivering(scene));
  },
  'nginx killed': ({ site, random }) => kill(random.pick(site.fronts).nginx, site),
  'nginx frozen': ({ site, random, hold }) => freeze(random.pick(site.fronts).nginx, hold),
  'service killed': ({ site, random }) => kill(random.pick(site.fronts).service, site),
  'service frozen': ({ site, random, hold }) => freeze(random.pick(site.fronts).service, hold),
  'service cut off from the database': (scene) => {
    const { site } = scene;
    const untilRefusing = lasting(scene, () => site.whenRefusing());
    return site.network.cut([site.second.service], site.databases, untilRefusing);
  },
  'fan-out worker killed': ({ site, random }) => kill(random.pick(site.fanouts), site),
  'fan-out worker frozen': (scene) => {
    const worker = scene.random.pick(scene.site.fanouts);
    return freeze(worker, untilReplaced(worker, scene));
  },
  'fan-out worker cut off from the database': (scene) => {
    const { network, fanouts, databases } = scene.site;
    const hold = untilReplaced(fanouts[1], scene);
    return network.cut([fanouts[1]], databases, { ...scene, hold });
  },
  'database node killed': async ({ site, hold }) => {
    const node = await site.nodeInUse();
    await node.kill();
    await site.whenDelivering();
    await hold();
    await node.rejoin(site.galera.filter((other) => other !== node));
  },
  'database node frozen': async ({ site, hold }) => {
    const node = await site.nodeInUse();
    node.signal('SIGSTOP');
    await hold().finally(() => node.signal('SIGCONT'));
  },
  'database node cut off from the others': async (scene) => {
    const { site } = scene;
    const node = await site.nodeInUse();
    const hold = () => site.whenDelivering().then(scene.hold);
    if (!site.network.cutsAnyLink) return isolate(node, hold);
    const others = site.databases.filter((host) => host !== node.host);
    return site.network.cut([node.host], others, { ...scene, hold });
  },
};
