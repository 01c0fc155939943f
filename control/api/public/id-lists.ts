// An application's own lists.
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import { editIdList } from '../../social/graph/id-lists.js';
import { isApplicationKind } from '../../store/lists/kinds.js';
import { readPositions, readSummaries } from '../../store/lists/queries.js';
import type { Database } from '../../store/sql/database.js';
import type { Writer } from '../../social/writes/writer.js';
import { asNumber, asString } from '../http/json.js';
import { json } from '../routing/answers.js';
import { appId, choice, list, text } from '../routing/params.js';
import { route } from '../routing/route.js';
import { appIdNumber, appIdText, whole } from '../routing/shapes.js';
import {
  idPage,
  inBothFormats,
  pageQuery,
  paging,
  readPage,
  type ListParts,
} from './list-pages.js';
import { LOOKUP_LIMIT } from './named-users.js';

const EDIT_LIMIT = 1000;

const namedList = {
  kind: text
    .transform((kind) => {
      if (isApplicationKind(kind)) return kind;
      throw invalid("A list's kind must be 1 to 32 of a-z and _.");
    })
    .meta({ pattern: '^[a-z_]{1,32}$' }),
  owner_id: appId,
};

const editRoute = (action: 'add' | 'remove', outcome: string, summary: string) =>
  route('POST', `/1.1/idlists/:kind/${action}.json`, {
    summary,
    access: 'service',
    textIds: action === 'add' ? undefined : 'read',
    params: {
      ...namedList,
      id: list(appId, EDIT_LIMIT).refine((ids) => ids.length > 0, 'is empty'),
    },
    answer: json(
      z.object({
        kind: z.string(),
        owner_id: appIdNumber,
        owner_id_str: appIdText,
        [outcome]: whole,
        total_count: whole,
      }),
    ),
    async handle({ params, caller }, { writer }: { writer: Writer }) {
      const { kind, owner_id: owner, id: ids } = params;
      const { changed, total } = await writer.submit(
        editIdList({ kind, owner }, action, ids),
        caller,
      );
      const head = { kind, owner_id: asNumber(owner), owner_id_str: asString(owner) };
      return { ...head, [outcome]: changed, total_count: total };
    },
  });

export const idListRoutes = [
  route('GET', inBothFormats('/1.1/idlists/:kind/ids'), {
    summary: "An application's own list",
    access: 'service',
    params: { ...namedList, order: choice(['asc', 'desc']).optional(), ...paging },
    answer: idPage,
    module: 'skein_list idlist',
    handle(call, parts: ListParts) {
      const { kind, owner_id: owner, order } = call.params;
      return readPage(parts, { kind, owner }, pageQuery(call, order === 'asc'), call.caller);
    },
  }),
  route('GET', '/1.1/idlists/:kind/lookup.json', {
    summary: 'The lengths of several lists, and whether each has an id',
    access: 'service',
    params: { kind: namedList.kind, owner_id: list(appId, LOOKUP_LIMIT), id: appId.optional() },
    answer: json(
      z.object({
        lists: z.array(
          z.object({ owner_id: appIdText, total_count: whole, contains: z.boolean().optional() }),
        ),
      }),
    ),
    handle(
      { params: { kind, owner_id: owners, id: member } },
      { database }: { database: Database },
    ) {
      const lists = [...new Set(owners)].map((owner) => ({ kind, owner }));
      return database.reads.snapshot(async (sql) => {
        const summaries = await readSummaries(sql, lists);
        const entries = member === undefined ? [] : lists.map((one) => ({ ...one, id: member }));
        const positions = await readPositions(sql, entries);
        return {
          lists: lists.map(({ owner }, at) => ({
            owner_id: asString(owner),
            total_count: summaries[at]?.count ?? 0,
            contains: member === undefined ? undefined : positions[at] !== undefined,
          })),
        };
      });
    },
  }),
  editRoute('add', 'added', 'Add ids to a list, the last as newest'),
  editRoute('remove', 'removed', 'Remove ids from a list'),
];
