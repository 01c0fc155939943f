import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import ts from 'typescript';
import { scratchDirectory } from '../harness/scratch.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

const APPLICATION = `
import { SkeinClient, type Status } from 'skein';
const client = new SkeinClient({ url: '/api', fetch });
for await (const id of client.followers(1n)) id satisfies string;
for await (const post of client.pollHome({ since_id: '0' })) post satisfies Status;
// @ts-expect-error A number is not an id.
await client.follow(1);
(await client.call('GET users/show', { user_id: 1n })).id satisfies string;
for await (const post of client.replies('1', { min_id: 1n })) post.conversation_id satisfies string;
(await client.notifications().page()).next_cursor satisfies string;
for await (const name of client.channels.following()) name satisfies string;
for await (const user of client.curatedLists.members(1n)) user.id satisfies string;
client.pollHome({ since_id: '0', replies: 'followed', collapse: true });
// @ts-expect-error Only a home collapses.
client.channels.timeline('tag:alps', { collapse: true });
// @ts-expect-error The route needs its ticket.
await client.call('GET statuses/outcome/:ticket', {});
`;

t.test("the client and an application of it compile with a browser's types alone", async (t) => {
  const dir = scratchDirectory();
  mkdirSync(join(dir, 'node_modules'));
  symlinkSync(root, join(dir, 'node_modules/skein'));
  writeFileSync(join(dir, 'app.mts'), APPLICATION);
  const program = ts.createProgram([join(dir, 'app.mts'), join(root, 'control/client/index.ts')], {
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2022,
    lib: ['lib.es2022.d.ts', 'lib.dom.d.ts'],
    types: [],
    strict: true,
    skipDefaultLibCheck: true,
  });
  const faults = ts
    .getPreEmitDiagnostics(program)
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
  t.strictSame(faults, []);
  const outsiders = program
    .getSourceFiles()
    .filter((file) => !program.isSourceFileDefaultLibrary(file))
    .map(({ fileName }) => fileName)
    .filter((name) => !/\/(dist|control)\/client\/|app\.mts$/.test(name));
  t.strictSame(outsiders, [], 'it imports nothing from outside its folder');
});
