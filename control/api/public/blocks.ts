import type { Engine } from '../../engine.js';
import { changeMutes } from '../../social/graph/blocks.js';
import type { GraphChange } from '../../social/graph/follows.js';
import { Kind } from '../../store/lists/list.js';
import { callerOnly, namedUser } from './named-users.js';
import { inBothFormats, listPage } from './list-pages.js';
import { getPage, postJson } from '../http/route.js';
import { userJson } from './user-json.js';

const block = ({ publisher }: Engine, change: GraphChange) => publisher.block(change);
const mute = ({ writer }: Engine, change: GraphChange) => writer.submit(changeMutes([change]));

const SUBJECTS = [
  { stem: '/1.1/blocks', kind: Kind.blocks, change: block, state: 'blocking' },
  { stem: '/1.1/mutes/users', kind: Kind.mutes, change: mute, state: 'muting' },
];

export const blockRoutes = SUBJECTS.flatMap(({ stem, kind, change, state }) => [
  getPage(inBothFormats(`${stem}/ids`), async (call) =>
    listPage(call, { kind, owner: await callerOnly(call) }),
  ),
  ...(['create', 'destroy'] as const).map((action) =>
    postJson(`${stem}/${action}.json`, async (call) => {
      const source = call.caller.writer();
      const target = call.params.need('user_id', await namedUser(call));
      await change(call.engine, { action, source, target });
      return { ...userJson(await call.engine.users.loadOne(target)), [state]: action === 'create' };
    }),
  ),
]);
