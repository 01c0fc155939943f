import t from 'tap';
import { failsWith } from '../../harness/assert.js';
import { readEdges, readPosts, readUserRows } from './read-file.js';

const COLUMNS = [
  ['visibility', 'private', ['public', 'Unlisted', ''], ['direct', 'private', 'followers_only']],
  ['deleted_at', 'deleted', ['', 'NULL', '0000-00-00 00:00:00'], ['2023-05-06 07:08:09']],
  ['isDeleted', 'deleted', ['f', '0'], ['t', '1', 'TRUE']],
  ['is_private', 'private', ['false'], ['true']],
  ['is_public', 'private', ['1', 'yes'], ['0', '']],
  ['status', 'private', ['publish'], ['draft', 'private']],
  ['post_status', 'deleted', ['publish'], ['trash']],
];

for (const [name, reason, shown, hidden] of COLUMNS) {
  t.test(`posts that ${name} hides are skipped and counted`, async (t) => {
    const rows = [...hidden, ...shown].map((value) => ({
      uid: 1,
      time: 1,
      text: `is ${value}`,
      [name]: value,
    }));
    const csv = [Object.keys(rows[0]), ...rows.map(Object.values)].join('\n');
    const chosen = { columns: 'uid,text' };
    for (const [content, query] of [[csv], [csv, chosen], [JSON.stringify(rows)]]) {
      const { posts, skipped, reading } = await readPosts(content, query);
      t.strictSame(
        posts.map(({ text }) => text.trim()),
        shown.map((value) => `is ${value}`.trim()),
      );
      t.strictSame([skipped, reading.unread], [{ [reason]: hidden.length }, []]);
    }
  });
}

t.test('a value that could mean either is refused, with its column', async (t) => {
  const read = (name, value) => readPosts(`uid,time,text,${name}\n1,1,hi,${value}\n`);
  await failsWith(t, read('Visibility', 2), { message: /^line 2: "2" in "Visibility"/ });
  await failsWith(t, read('is_public', 'FALSCH'), { message: /^line 2: .* in "is_public"/ });
});

t.test('deleted follows and users are skipped too, and private users are not', async (t) => {
  t.equal(await readEdges('from,to,deleted_at\n1,2,2023-01-01\n3,4,\n'), '3>4');
  t.strictSame(await readUserRows('id,login,deleted,protected\n1,ada,1,0\n2,bob,0,1\n'), {
    rows: [[2, 'bob', null]],
    skipped: { deleted: 1 },
  });
});
