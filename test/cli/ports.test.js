import t from 'tap';
import { freePort } from '../../dist/cli/stack/ports.js';
import { spawnProgram } from '../harness/cli.js';

// Enough that draws left to chance would share about a dozen.
const DRAWS = 500;

t.test('two processes never get the same port, though neither has bound it yet', async (t) => {
  const ours = await Promise.all(Array.from({ length: DRAWS }, freePort));
  const script = `
    import { freePort } from '${new URL('../../dist/cli/stack/ports.js', import.meta.url)}';
    console.log(JSON.stringify(await Promise.all(Array.from({ length: ${DRAWS} }, freePort))));`;
  const other = spawnProgram(process.execPath, ['--input-type=module', '-e', script]);
  const theirs = JSON.parse((await other.finished).stdout);
  t.equal(new Set([...ours, ...theirs]).size, 2 * DRAWS);
});
