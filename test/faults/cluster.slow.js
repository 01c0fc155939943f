import t from 'tap';
import { Cluster } from './cluster.js';
import { CLUSTER_FAULTS } from './cluster-faults.js';
import { testEveryFault } from './every-fault.js';

t.test('every fault of a whole cluster', (t) =>
  testEveryFault(t, 2, { kind: Cluster, faults: CLUSTER_FAULTS }),
);
