// The faults of a whole cluster, in the form of those in faults.js.
import { signalGroup } from '../../dist/cli/stack/process-group.js';
import { until } from '../harness/until.js';
import { cutOff, FAULTS, isService } from './faults.js';

async function kill(child, { patience }) {
  const { pid } = child;
  signalGroup(pid, 'SIGKILL');
  const isBack = () => child.pid !== pid && child.spec.probe().then(() => true);
  await until(isBack, `${child.spec.name} to be back`, patience);
}

async function freeze({ pid }, hold) {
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

const everyone = () => true;

/** For a fault that must outlast the cache's time-out. */
const untilDelivering = (scene) => ({
  ...scene,
  hold: () => scene.hold().then(() => scene.site.whenDelivering()),
});

export const CLUSTER_FAULTS = {
  'node killed': FAULTS['node killed'],
  'node frozen': (scene) => FAULTS['node frozen'](untilDelivering(scene)),
  'node cut off from nginx': FAULTS['node cut off from nginx'],
  'node cut off from one fan-out worker': (scene) => {
    const { site, random } = scene;
    const { pid } = random.pick(site.fanouts);
    return cutOff(
      [random.pick(site.nodes).proxy],
      (peer) => isService(peer) && peer.isFrom(pid),
      untilDelivering(scene),
    );
  },
  'nginx killed': ({ site, random }) => kill(random.pick(site.fronts).nginx, site),
  'nginx frozen': ({ site, random, hold }) => freeze(random.pick(site.fronts).nginx, hold),
  'service killed': ({ site, random }) => kill(random.pick(site.fronts).service, site),
  'service frozen': ({ site, random, hold }) => freeze(random.pick(site.fronts).service, hold),
  'service cut off from the database': (scene) =>
    cutOff(scene.site.routes.service, everyone, scene),
  'fan-out worker killed': ({ site, random }) => kill(random.pick(site.fanouts), site),
  'fan-out worker frozen': (scene) => {
    const worker = scene.random.pick(scene.site.fanouts);
    return freeze(worker, untilReplaced(worker, scene));
  },
  'fan-out worker cut off from the database': (scene) => {
    const { routes, fanouts } = scene.site;
    return cutOff(routes.worker, everyone, { ...scene, hold: untilReplaced(fanouts[1], scene) });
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
  'database node cut off from the others': async ({ site, hold }) => {
    const node = await site.nodeInUse();
    const isolate = (on) => node.sql(`SET GLOBAL wsrep_provider_options = 'gmcast.isolate=${on}'`);
    await isolate(1);
    await site.whenDelivering();
    await hold();
    await isolate(0);
  },
};
