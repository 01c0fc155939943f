import { KINDS } from '../../store/lists/kinds.js';
import { callerOnly, namedUser } from './named-users.js';
import { inBothFormats, listPage } from './list-pages.js';
import { getPage, postJson } from '../http/route.js';
import { userJson } from './user-json.js';

const SUBJECTS = [
  { stem: '/1.1/blocks', kind: KINDS.blocks, state: 'blocking' },
  { stem: '/1.1/mutes/users', kind: KINDS.mutes, state: 'muting' },
];

export const blockRoutes = SUBJECTS.flatMap(({ stem, kind, state }) => [
  getPage(inBothFormats(`${stem}/ids`), async (call) =>
    listPage(call, { kind: kind.letter, owner: await callerOnly(call) }),
  ),
  ...(['create', 'destroy'] as const).map((action) =>
    postJson(`${stem}/${action}.json`, async (call) => {
      const source = call.caller.writer();
      const target = call.params.need('user_id', await namedUser(call));
      await call.engine.edges.change(kind, [{ action, source, target }]);
      return { ...userJson(await call.engine.users.loadOne(target)), [state]: action === 'create' };
    }),
  ),
]);
