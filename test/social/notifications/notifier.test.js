import t from 'tap';
import { Notifier } from '../../../dist/social/notifications/notifier.js';

t.test('a process leaves the turns to one that has just taken one, until it stops', async (t) => {
  let place = 5;
  const turnsAt = [];
  const [entries, oldestMs, reviews, head] = [1, 0, 0, 100];
  const primary = { rows: async () => [[entries, oldestMs, reviews, head, place]] };
  const settler = {
    passes: async () => {},
    observe: async () => (turnsAt.push(place), { place: ++place }),
  };
  const notifier = new Notifier(primary, settler);
  for (const movedByOthers of [0, 0, 10, 10, 0]) {
    place += movedByOthers;
    await notifier.step();
  }
  t.strictSame(turnsAt, [5, 6, 27]);
});
