// A change's position, as one decimal number that grows along the log:
//
//   (the entry's number × 10^6 − the changes that follow in that entry) × 10^6 + check
//
// The check is taken from the entry's time. So a position holds on every server that has that very
// entry, and on none that has given its number to another.
import type { Stamp } from '../../store/log/feed-start.js';

const MILLION = 1_000_000n;
const QUARTER_HOUR_MS = 900_000;

export interface Position {
  seq: number;
  /** How many changes of the entry come after it. */
  left: number;
  check: number;
}

export const positionIn = ({ seq, createdMs }: Stamp, left = 0): Position => ({
  seq,
  left,
  check: createdMs % QUARTER_HOUR_MS,
});

export const isIn = ({ seq, check }: Position, entry: Stamp): boolean =>
  seq === entry.seq && check === positionIn(entry).check;

export const positionText = ({ seq, left, check }: Position): string =>
  String((BigInt(seq) * MILLION - BigInt(left)) * MILLION + BigInt(check));

export function parsePosition(text: string): Position | undefined {
  if (!/^\d{1,27}$/.test(text)) return undefined;
  const [place, check] = [BigInt(text) / MILLION, BigInt(text) % MILLION];
  const seq = (place + MILLION - 1n) / MILLION;
  return { seq: Number(seq), left: Number(seq * MILLION - place), check: Number(check) };
}
