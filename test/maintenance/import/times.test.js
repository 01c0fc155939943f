import t from 'tap';
import { PairSpool } from '../../../dist/maintenance/import/spool.js';
import { parseTime } from '../../../dist/maintenance/import/text/times.js';
import { readEdges } from './read-file.js';

const NOON = Date.UTC(2024, 1, 13, 12) * 1000;
const HOUR = 3600e6;

t.test('reads times as microseconds, in UTC unless a zone is given', async (t) => {
  const times = [
    ['1707825600', NOON],
    ['1707825600.72836', NOON + 728_360],
    ['1707825600,5', NOON + 500_000],
    ['1707825600123', NOON + 123_000],
    ['1707825600123456789', NOON + 123_456],
    ['2024-02-13T12:00:00.25Z', NOON + 250_000],
    ['2024-02-13 17:30+05:30', NOON],
    ['2024-02-13 07:00:00-05', NOON],
    ['2024/02/13', NOON - 12 * HOUR],
    ['13/02/2024 12:00', NOON],
    ['2/13/2024 12:00:00 AM', NOON - 12 * HOUR],
    ['12.02.2024 12:00', NOON - 24 * HOUR],
    ['Tue Feb 13 12:00:00 +0000 2024', NOON],
    ['Tue, 13 Feb 2024 12:00:00 GMT', NOON],
    ['February 13, 2024 1:00 PM', NOON + HOUR],
    ['12/02/2024 12:00', NOON - 24 * HOUR, 'dmy'],
    ['02/12/2024 12:00', NOON - 24 * HOUR, 'mdy'],
  ];
  for (const [text, micros, order] of times) t.equal(parseTime(text, order, 1), micros, text);
});

t.test('refuses what is no time', async (t) => {
  const bad = ['', 'soon', '2023-02-29', '2024-01-01 24:30', '1/2/24', '1.7E+09', '1969-12-31'];
  for (const text of bad) t.throws(() => parseTime(text, undefined, 7), /^line 7: /, text);
  t.throws(() => parseTime('13/02/2024', 'mdy', 7), /valid date/);
});

t.test('the spool sorts across runs, keeping ties in order of arrival', async (t) => {
  let seed = 7;
  for (const count of [0, 1, 64, 65, 5000]) {
    const pairs = Array.from({ length: count }, (_, index) => {
      seed = (seed * 48271) % 2147483647;
      return { from: BigInt(index), to: 2n ** 63n - 1n, time: index < 100 ? 9 : seed % 50 };
    });
    const spool = new PairSpool(64);
    for (const { from, to, time } of pairs) spool.add(from, to, time);
    t.strictSame(
      [...spool.sorted()],
      pairs.toSorted((a, b) => a.time - b.time),
    );
    spool.close();
  }
});

t.test("a spreadsheet's day numbers are not taken for seconds", async (t) => {
  await t.rejects(readEdges('from,to,date\n1,2,45335.39\n1,3,45336\n'), /line 2: .* is unclear/);
  await t.rejects(readEdges('from,to,date\n1,2,20240213\n'), /is unclear/);
  t.equal(await readEdges('from,to,time\n1,2,45335\n1,3,7\n'), '1>3 1>2', 'a counter is fine');
});
