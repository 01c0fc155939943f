// Parsers for option values. Commander prints what they throw, after the option's name.
import { InvalidArgumentError } from 'commander';

export const integerFrom = (lowest: number, highest: number) => (text: string) => {
  const value = Number(text);
  if (/^\d+$/.test(text) && value >= lowest && value <= highest) return value;
  throw new InvalidArgumentError(`Expected a whole number from ${lowest} to ${highest}.`);
};

export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];
