// The module serves a warm page to exactly those whom the service's rule lets read it.
import t from 'tap';
import { publicRoutes } from '../../../dist/api/public/table.js';
import { Viewer } from '../../../dist/social/visibility/viewer.js';
import { applicationKind, KIND_ROWS } from '../../../dist/store/lists/kinds.js';
import { seededRandom } from '../../harness/random.js';
import { ModelList } from '../../module/model.js';
import { startRig } from '../../module/rig.js';

const random = seededRandom('readers');
const served = KIND_ROWS.filter(({ name }) =>
  publicRoutes.some(({ module }) => module === `skein_list ${name}`),
);
const kinds = [...served, applicationKind('likes')];

t.test('the table names the kinds that the module serves', async (t) => {
  t.strictSame(
    served.map(({ name }) => name),
    ['followers', 'friends', 'blocks', 'mutes'],
  );
});

/** Every sort of caller, and how each asks. */
const callersOf = (owner, other) => [
  { role: 'anyone', options: {} },
  { role: 'service', options: { as: 'service' } },
  ...[owner, other].flatMap((user) => [
    { role: 'user', user, options: { as: user } },
    { role: 'service', user, options: { as: 'service', headers: { 'x-skein-user': `${user}` } } },
  ]),
];

for (const reads of ['public', 'token', 'owner']) {
  t.test(`reads is ${reads}`, async (t) => {
    const rig = await startRig(t, { reads });
    for (const { name, letter, readers } of kinds) {
      const [owner, other] = [random.id(), random.id()];
      const page = (await rig.store(new ModelList(owner, [1], letter))).page();
      for (const { role, user, options } of callersOf(owner, other)) {
        t.equal(
          (await rig.read(page, options)) !== 'service',
          new Viewer(reads, role, user).mayRead(readers, owner),
          `${name} of ${owner}, by ${role} ${user ?? 'with no user'}`,
        );
      }
    }
  });
}
