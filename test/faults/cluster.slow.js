import t from 'tap';
import { Cluster } from './cluster.js';
import { CLUSTER_FAULTS } from './cluster-faults.js';
import { testEveryFault } from './every-fault.js';
import { chooseNetwork } from './network/network.js';

const where = await chooseNetwork();

t.test('every fault of a whole cluster', (t) => {
  t.comment(`The cluster runs ${where}`);
  return testEveryFault(t, 2, { kind: Cluster, faults: CLUSTER_FAULTS });
});
