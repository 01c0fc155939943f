import { setImmediate as nextTurn } from 'node:timers/promises';
import t from 'tap';
import { Precedence } from '../../dist/base/concurrency/precedence.js';

let now = 0;
t.capture(performance, 'now', () => now);

t.test('long work waits for short work, but not for ever', async (t) => {
  const precedence = new Precedence();
  let slices = 0;
  const slice = () => precedence.giveWay().then(() => slices++);

  let waiting;
  await precedence.goAhead(async () => {
    waiting = slice();
    for (let trip = 0; trip < 30; trip++) await nextTurn();
    t.equal(slices, 0);
  });
  await waiting;

  await precedence.goAhead(async () => {
    waiting = slice();
    await nextTurn();
    now += 50;
    await waiting;
    await slice();
    t.equal(slices, 3, 'it has used up its patience');
  });
});
