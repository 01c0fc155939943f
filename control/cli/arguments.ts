// Parsers for option values. Commander prints what they throw, after the option's name.
import { InvalidArgumentError } from 'commander';

const LARGEST_ID = 2n ** 63n - 1n;

export const integerFrom = (lowest: number, highest: number) => (text: string) => {
  const value = Number(text);
  if (/^\d+$/.test(text) && value >= lowest && value <= highest) return value;
  throw new InvalidArgumentError(`Expected a whole number from ${lowest} to ${highest}.`);
};

export function id(text: string): bigint {
  if (/^\d{1,19}$/.test(text) && BigInt(text) <= LARGEST_ID) return BigInt(text);
  throw new InvalidArgumentError(`Expected an id: a whole number from 0 to ${LARGEST_ID}.`);
}

export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];
