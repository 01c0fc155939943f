// What the operator's page looks up.
import { invalid, notFound } from '../../base/errors.js';
import { parseScreenName } from '../../social/users/names.js';
import { ID_RULE, isTextId } from '../../store/ids/text.js';
import { parseId } from '../../store/lists/list.js';
import { describeAccount, idOf, type Named } from '../explorer/accounts.js';
import { explore, type Sources } from '../explorer/explore.js';
import { LISTINGS, LISTS } from '../explorer/pages.js';
import { channel } from '../public/named-channels.js';
import { screenName } from '../public/named-users.js';
import { json } from '../routing/answers.js';
import { need } from '../routing/given.js';
import { count, cursor, shown, text } from '../routing/params.js';
import { route } from '../routing/route.js';
import { ID_PATTERN } from '../routing/shapes.js';
import { Account, Explored } from './shapes.js';

const list = text
  .transform((given) => {
    const found = LISTS.find((name) => name === given);
    if (!found) throw notFound(`The list must be one of ${LISTS.join(', ')}.`);
    return found;
  })
  .meta({ enum: [...LISTS] });

const user = text
  .optional()
  .describe('An id. Under ids=number, a screen name if it starts with @ or is not all digits.');
const namedUser = { user, screen_name: screenName.optional().describe('In place of user.') };

function parseUser(name: string, given: string, areText: boolean): Named {
  if (areText) {
    if (isTextId(given)) return { id: given };
    throw invalid(`${name} must be ${ID_RULE.text}, not ${shown(given)}.`);
  }
  const found = /^\d+$/.test(given) ? parseId(given) : parseScreenName(given.replace(/^@/, ''));
  if (found === undefined)
    throw invalid(`${name} must be an id or a screen name, not ${shown(given)}.`);
  return typeof found === 'bigint' ? { id: String(found) } : { screenName: found };
}

function named(name: string, areText: boolean, given?: string, byName?: string): Named | undefined {
  if (given !== undefined) return parseUser(name, given, areText);
  return byName === undefined ? undefined : { screenName: byName };
}

export const explorerRoutes = [
  route('GET', '/admin/account', {
    summary: 'Who a user is, by id or screen name',
    access: 'admin',
    params: namedUser,
    answer: json(Account),
    handle({ params, ids }, sources: Sources) {
      const asked = need('user', named('user', ids.areText, params.user, params.screen_name));
      return sources.watchdog.guard(async () =>
        describeAccount(sources, await idOf(sources, asked)),
      );
    },
  }),
  route('GET', '/admin/explore/:list', {
    summary: 'Read a page through nginx as a viewer would, and time it',
    access: 'admin',
    params: {
      list,
      ...namedUser,
      channel: channel.optional().describe('In place of user, for the list channel.'),
      viewer: user,
      viewer_screen_name: screenName.optional().describe('In place of viewer.'),
      count: count(20, 200),
      from: cursor.meta({ pattern: ID_PATTERN }).optional().describe("The last page's next."),
    },
    answer: json(Explored),
    handle({ params, ids: { areText } }, sources: Sources) {
      const { list, count, from } = params;
      const owner =
        list === 'channel'
          ? { channel: need('channel', params.channel) }
          : need('user', named('user', areText, params.user, params.screen_name));
      const viewer = named('viewer', areText, params.viewer, params.viewer_screen_name);
      if (viewer && !LISTINGS[list].owner) throw invalid(`Only its own user sees ${list}.`);
      return explore(sources, { list, owner, viewer, count, from });
    },
  }),
];
