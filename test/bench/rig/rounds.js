export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

/**
 * Gives each contender one turn a round, starting one further along each time, so that a machine's
 * drift falls on all alike. `measure` returns an object of numbers. The result has, for each
 * contender in order, its `name`, the median of each number, and the `turns` themselves.
 */
export async function interleave(contenders, rounds, measure) {
  const turns = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let step = 0; step < contenders.length; step++) {
      const index = (round + step) % contenders.length;
      turns[index].push(await measure(contenders[index]));
    }
  }
  return contenders.map(({ name }, index) => ({ name, ...summarise(turns[index]) }));
}

function summarise(turns) {
  const medians = Object.keys(turns[0]).map((key) => [key, median(turns.map((turn) => turn[key]))]);
  return { ...Object.fromEntries(medians), turns };
}

/** Runs `work`, and gives its result and the milliseconds it took. */
export async function timed(work) {
  const started = performance.now();
  const result = await work();
  return { result, ms: performance.now() - started };
}
