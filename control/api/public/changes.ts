import { z } from 'zod';
import { forbidden } from '../../base/errors.js';
import { LONGEST_WAIT_SECONDS, type ChangeFeed } from '../../delivery/changes/feed.js';
import { parsePosition, positionText } from '../../delivery/changes/position.js';
import { CHANGE_TYPES, type FeedChange } from '../../delivery/changes/types.js';
import { asString } from '../http/json.js';
import { json } from '../routing/answers.js';
import { count, parsed } from '../routing/params.js';
import { route } from '../routing/route.js';
import { appIdText, idText } from '../routing/shapes.js';

export const CHANGES_PATH = '/1.1/changes.json';

const position = z.string().describe('Digits, which may not fit 64 bits.');

const seconds = parsed('a number of seconds from 0', (given) =>
  /^\d+(\.\d+)?$/.test(given) ? Math.min(Number(given), LONGEST_WAIT_SECONDS) : undefined,
).meta({ type: 'number', minimum: 0 });

const Change = z
  .object({
    position,
    type: z.enum(CHANGE_TYPES),
    user_id: appIdText.optional(),
    target_id: appIdText.optional(),
    owner_id: appIdText.optional(),
    entry_id: appIdText.optional(),
    external_id: appIdText.optional(),
    status_id: idText.optional(),
    retweeted_status_id: idText.optional(),
    list_id: idText.optional(),
    read_position: idText.optional(),
    kind: z.string().optional().describe('Of a reaction, an id list or an import.'),
    channel: z.string().optional(),
    closed: z.boolean().optional(),
  })
  .meta({ id: 'Change' });

const shown = (id?: string) => (id === undefined ? undefined : asString(BigInt(id)));

const changeJson = (change: FeedChange): z.infer<typeof Change> => ({
  ...change,
  user_id: shown(change.user_id),
  target_id: shown(change.target_id),
  owner_id: shown(change.owner_id),
  entry_id: shown(change.entry_id),
  external_id: shown(change.external_id),
});

export const changesRoute = route('GET', CHANGES_PATH, {
  summary: 'Every change after a position, once, in commit order',
  access: 'service',
  params: {
    after: parsed('a position that this route gave', parsePosition)
      .optional()
      .describe('From now, if absent. 410 if it is too old, or from another history.'),
    count: count(200, 1000),
    wait: seconds
      .prefault(0)
      .describe(
        `Seconds to wait at the head. More than ${LONGEST_WAIT_SECONDS} is lowered to that.`,
      ),
  },
  answer: json(z.object({ changes: z.array(Change), next: position }).meta({ id: 'ChangePage' })),
  async handle(
    { params: { wait, ...query }, caller, response },
    { changes }: { changes: ChangeFeed },
  ) {
    if (!caller.seesAll) {
      throw forbidden("The change feed tells of everyone's acts: leave out X-Skein-User.");
    }
    const waiting = new AbortController();
    response.once('close', () => waiting.abort());
    const page = await changes.read({ ...query, waitMs: wait * 1000 }, waiting);
    return { changes: page.changes.map(changeJson), next: positionText(page.next) };
  },
});
