import { changeBlocks, changeMutes } from '../../graph/blocks.js';
import { Kind } from '../../lists/list.js';
import { callerOnly, namedUser } from '../named-users.js';
import { inBothFormats, listPage } from '../page-query.js';
import { getPage, postJson } from '../route.js';
import { userJson } from '../user-json.js';

const SUBJECTS = [
  { stem: '/1.1/blocks', kind: Kind.blocks, change: changeBlocks, state: 'blocking' },
  { stem: '/1.1/mutes/users', kind: Kind.mutes, change: changeMutes, state: 'muting' },
];

export const blockRoutes = SUBJECTS.flatMap(({ stem, kind, change, state }) => [
  getPage(inBothFormats(`${stem}/ids`), async (call) =>
    listPage(call, { kind, owner: await callerOnly(call) }),
  ),
  ...(['create', 'destroy'] as const).map((action) =>
    postJson(`${stem}/${action}.json`, async (call) => {
      const source = call.caller.writer();
      const target = call.params.need('user_id', await namedUser(call));
      await call.engine.writer.submit(change([{ action, source, target }]));
      return { ...userJson(await call.engine.users.loadOne(target)), [state]: action === 'create' };
    }),
  ),
]);
