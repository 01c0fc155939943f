import { Argument, InvalidArgumentError, program } from 'commander';

/** Each is a file here that exports `run(options)`. */
const BENCHMARKS = [
  'screen',
  'pages',
  'text-pages',
  'tokens',
  'provider-tokens',
  'writes',
  'depth',
  'follows',
  'likes',
  'distant',
  'import',
  'home',
  'heavy',
  'steps',
  'mutuals',
  'channels',
  'fanout',
  'workers',
  'batch',
  'posts',
  'units',
  'mix',
  'stream',
  'hub',
  'hub-polling',
  'failover',
  'sites',
  'burst',
  'spread',
  'size',
  'compression',
];

function wholeNumber(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

program
  .name('npm run bench --')
  .description(
    'Measures Skein beside its peers, and prints Markdown. See docs/internals/benchmarks.md.',
  )
  .addArgument(new Argument('[name...]', 'all if none').choices(BENCHMARKS))
  .option('--rounds <n>', 'turns that each contender gets', wholeNumber)
  .option('--seconds <s>', 'length of a turn under load', wholeNumber)
  .option('--plot <file>', 'also draw the rates of screen or pages, as SVG')
  .option('--only <parts>', 'parts of screen, with commas: warm, mixed, polls')
  .option('--readers <n>', 'readers in screen', wholeNumber)
  .option('--entries <n>', "size of depth's long list", wholeNumber)
  .option('--file <path>', 'edge list for screen, import and mix, in place of a generated graph')
  .option('--rate <n>', 'requests a second that mix offers', wholeNumber)
  .option('--connections <n>', 'connections that distant opens', wholeNumber)
  .option('--streams <n>', 'streams that stream opens', wholeNumber)
  .option('--scale <n>', 'also compare import at this many times the size', wholeNumber)
  .parse();

const options = program.opts();

for (const name of program.args.length > 0 ? program.args : BENCHMARKS) {
  const started = Date.now();
  const { run } = await import(`./${name}.js`);
  await run(options);
  console.error(`${name} took ${Math.round((Date.now() - started) / 1000)} s`);
}
