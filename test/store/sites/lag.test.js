import t from 'tap';
import { Lag } from '../../../dist/store/sites/lag.js';

const at = (seq, history = 'a') => ({ history, seq });

t.test('lag is the age of the first sighting that is not settled', async (t) => {
  const lag = new Lag(0);
  lag.saw(at(5), 1000);
  lag.reached(at(5));
  t.equal(lag.seconds(60_000), 0, 'an idle primary is no lag');
  lag.saw(at(6), 61_000);
  lag.saw(at(6), 62_000);
  lag.saw(at(9), 63_000);
  t.equal(lag.seconds(64_000), 3);
  lag.reached(at(8));
  t.equal(lag.seconds(64_000), 1);
  lag.reached(at(9));
  t.equal(lag.seconds(64_000), 0);
});

t.test('out of sight it runs from when the site was last current', async (t) => {
  const lag = new Lag(0);
  lag.saw(at(5), 1000);
  lag.reached(at(5));
  lag.lostSight();
  t.equal(lag.seconds(11_000), 10);
  lag.saw(at(7), 12_000, 4000);
  t.equal(lag.seconds(12_000), 8, 'and then from the first write that it missed');
});

t.test('another clock cannot date a write outside the time out of sight', async (t) => {
  for (const [writtenAt, seconds] of [
    [-Infinity, 9],
    [99_000, 0],
  ]) {
    const lag = new Lag(1000);
    lag.saw(at(7), 10_000, writtenAt);
    t.equal(lag.seconds(10_000), seconds);
  }
});

t.test('the numbers of one history do not count in another', async (t) => {
  const lag = new Lag(0);
  lag.saw(at(50), 1000);
  lag.saw(at(3, 'b'), 2000);
  lag.reached(at(50));
  t.equal(lag.seconds(3000), 2);
  lag.reached(at(3, 'b'));
  t.equal(lag.seconds(3000), 0);
});
