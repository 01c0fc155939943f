import type { Logger } from 'pino';
import { z } from 'zod';
import type { Accounts } from '../../maintenance/accounts/accounts.js';
import type { Action } from '../../maintenance/accounts/plans.js';
import { readStanding } from '../../maintenance/accounts/standing.js';
import { writeAccount } from '../../maintenance/export/account/account.js';
import { fixMoment, withLongSession } from '../../maintenance/export/long-read.js';
import { isApplicationKind } from '../../store/lists/kinds.js';
import type { Database } from '../../store/sql/database.js';
import { asString } from '../http/json.js';
import { json, written } from '../routing/answers.js';
import { list, parsed } from '../routing/params.js';
import { route } from '../routing/route.js';
import { appIdText } from '../routing/shapes.js';
import { startedJob } from './jobs.js';
import { userInPath as id } from './path-id.js';
import { JSON_LINES, sendStream } from './send-stream.js';
import { accountState } from './shapes.js';

const MOST_KINDS = 100;

const kind = parsed('kinds of list, each 1 to 32 of a-z and _', (given) =>
  isApplicationKind(given) ? given : undefined,
);
const kinds = list(kind, MOST_KINDS).optional();
const idlists = kinds.describe("The kinds of the application's lists whose ids are users.");

const actionRoute = (action: Action, summary: string) =>
  route('POST', `/admin/users/:id/${action}`, {
    summary,
    access: 'admin',
    params: { id },
    answer: startedJob,
    handle: ({ params, caller }, { accounts }: { accounts: Accounts }) =>
      accounts.start(params.id, action, caller),
  });

export const accountRoutes = [
  route('GET', '/admin/users/:id', {
    summary: "An account's state",
    access: 'admin',
    params: { id },
    answer: json(z.object({ user: appIdText, state: accountState, phase: z.string().nullable() })),
    async handle({ params }, { database }: { database: Database }) {
      const { state, phase = null } = await readStanding(database.reads, params.id);
      return { user: asString(params.id), state, phase };
    },
  }),
  actionRoute('suspend', 'Hide an account everywhere'),
  actionRoute('restore', 'Bring an account back, in its old places'),
  route('POST', '/admin/users/:id/erase', {
    summary: 'Remove an account for good',
    access: 'admin',
    params: { id, idlists },
    answer: startedJob,
    handle: ({ params, caller }, { accounts }: { accounts: Accounts }) =>
      accounts.start(params.id, 'erase', caller, params.idlists),
  }),
  route('GET', '/admin/users/:id/export', {
    summary: 'Stream what is held of one account, for that person',
    access: 'admin',
    params: {
      id,
      idlists,
      own_idlists: kinds.describe("The kinds of the application's lists whose owners are users."),
    },
    answer: written({
      200: {
        description: 'The data of one moment. After a failure part-way the connection is broken.',
        content: { [JSON_LINES]: z.string() },
      },
    }),
    async handle({ params, ids, request, response }, parts: { database: Database; log: Logger }) {
      const account = params.id;
      const idLists = {
        holding: [...new Set(params.idlists)],
        owned: [...new Set(params.own_idlists)],
      };
      await sendStream(response, JSON_LINES, parts.log, async (emit) => {
        if (request.method === 'HEAD') return;
        await withLongSession(parts.database.site.server, async (sql) => {
          await fixMoment(sql);
          await writeAccount(sql, account, idLists, (some) => ids.showing(some), emit);
        });
      });
    },
  }),
];
