import t from 'tap';
import { testEveryFault } from './every-fault.js';

t.test('every fault, with two replicas', (t) => testEveryFault(t, 2));
