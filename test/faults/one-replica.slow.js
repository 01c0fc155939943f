import t from 'tap';
import { testEveryFault } from './every-fault.js';

t.test('every fault, with one replica', (t) => testEveryFault(t, 1));
