import { Argument, InvalidArgumentError, program } from 'commander';

/** Each is a file here that exports `run(options)`. */
const BENCHMARKS = ['pages', 'depth', 'follows', 'import'];

function wholeNumber(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

program
  .name('npm run bench --')
  .description('Measures Skein beside its peers, and prints Markdown. See docs/benchmarks.md.')
  .addArgument(new Argument('[name...]', 'all if none').choices(BENCHMARKS))
  .option('--rounds <n>', 'turns that each contender gets', wholeNumber)
  .option('--seconds <s>', 'length of a turn under load', wholeNumber)
  .option('--entries <n>', "size of depth's long list", wholeNumber)
  .option('--file <path>', 'edge list for import, in place of a generated graph')
  .option('--scale <n>', "also measure import's memory, at this many times the size", wholeNumber)
  .parse();

const options = program.opts();
// An import is slow, so by default it runs once and at its own size only.
const importOptions = { runs: options.rounds ?? 1, scale: 0, ...options };

for (const name of program.args.length > 0 ? program.args : BENCHMARKS) {
  const started = Date.now();
  const { run } = await import(`./${name}.js`);
  await run(name === 'import' ? importOptions : options);
  console.error(`${name} took ${Math.round((Date.now() - started) / 1000)} s`);
}
