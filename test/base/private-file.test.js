import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { writePrivate } from '../../dist/base/private-file.js';

const MODULE = new URL('../../dist/base/private-file.js', import.meta.url);

t.test('a file that fits only in part does not replace the one before', async (t) => {
  const file = join(t.testdir(), 'nginx.conf');
  writePrivate(file, 'before');
  const script = `import { writePrivate } from '${MODULE}'; writePrivate(process.argv[1], 'x'.repeat(9000));`;
  const node = [process.execPath, '--input-type=module', '--eval', script, file];
  const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 1; exec "$@"', 'sh', ...node], { env: {} });
  t.match(String(stderr), /EFBIG/);
  t.equal(readFileSync(file, 'utf8'), 'before');
});
