import { readFileSync } from 'node:fs';
import t from 'tap';
import { fits } from '../harness/assert.js';
import { checkout, spawnProgram } from '../harness/cli.js';
import { startStack } from '../harness/stack.js';

// The client's section installs a package, and has tests of its own.
const [guide] = readFileSync(`${checkout}docs/app/guide.md`, 'utf8').split(
  '## The JavaScript client',
);
const examples = (language) =>
  Array.from(guide.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms')), (m) => m[1]);

t.test("the guide's examples do what it says", async (t) => {
  const stack = await startStack(t);
  const run = async (program, args) => {
    const { code, stdout, stderr } = await spawnProgram(program, args, { cwd: checkout }).finished;
    t.equal(code, 0, 'the example runs', { stderr });
    return stdout.trim().split('\n');
  };

  const commands = examples('sh')
    .join('')
    .replace('http://127.0.0.1:8080', stack.url)
    .replaceAll('npx skein token', `node control/cli/skein.js token --dir ${stack.dir}`)
    .replaceAll('curl ', "curl --silent --fail --noproxy '*' --write-out '\\n' ");
  const answers = (await run('bash', ['-ec', commands])).map((line) => JSON.parse(line));
  const ada = { id: 1, screen_name: 'ada' };
  const post = { text: 'Hello', user: ada };
  fits(t, answers, [ada, ada, post, [post], { ids: [answers[2].id_str] }, { ids: [2] }]);

  const signing = `const secret = process.argv[1]; ${examples('js')[0]} console.log(token);`;
  const [token] = await run(process.execPath, [
    '--input-type=module',
    '-e',
    signing,
    '--',
    stack.secret,
  ]);
  fits(t, (await stack.get('/1.1/statuses/home_timeline.json', { token })).json, [post]);
});
