import type { ImportOptions } from '../options.js';
import { bestColumn, columnsNamed, type Shape } from './shape.js';

const party = (words: string) => new RegExp(`^(?:${words})(?:user|node|account)?(?:id|idstr)?$`);

const SOURCE = 'source|src|from';
const TARGET = 'target|tgt|dst|dest|destination|to';
const SOMEONE = /^(?:user|account|member|u)(?:id|idstr)?$/;
// Numbered columns say no more than a file without a header does.
const numbered = (n: number) => new RegExp(`^(?:node|nodeid|id|vertex|v|col|column)${n}$`);

const clear = (columns: number[]) =>
  columns.every((column) => column >= 0) && new Set(columns).size === columns.length
    ? columns
    : undefined;

/** One user's tie to another. The names for the second come best first. */
function edgeShape(fields: string[], sourceWords: string, ...targetWords: string[]): Shape {
  function match(names: string[]): number[] | undefined {
    const source = bestColumn(names, party(sourceWords));
    const target = bestColumn(names, ...targetWords.map(party));
    if (source === -1 && target === -1) {
      return clear([bestColumn(names, numbered(1)), bestColumn(names, numbered(2))]);
    }
    // In "user_id,follower_id" the column with a role gives the other its own.
    const other = bestColumn(names, SOMEONE);
    return clear([source === -1 ? other : source, target === -1 ? other : target]);
  }
  return { fields, ids: 2, required: 2, timed: true, extraColumns: true, match };
}

const follows = edgeShape(
  ['follower', 'followed'],
  `${SOURCE}|follower|followedby|fan|subscriber`,
  `${TARGET}|followee|followed|leader`,
  'following|follows|friend',
);
const blocks = edgeShape(
  ['blocker', 'blocked'],
  `${SOURCE}|blocker|blockedby`,
  `${TARGET}|blocked|blockee`,
);
const mutes = edgeShape(['muter', 'muted'], `${SOURCE}|muter|mutedby`, `${TARGET}|muted|mutee`);

const OWNER = /^(?:list)?owner(?:id|idstr)?$/;
const MEMBER = /^(?:item|member|entry)(?:id|idstr)?$/;
const ID = /^id(?:s|str)?$/;

const listEntries: Shape = {
  ...follows,
  fields: ['owner', 'id'],
  match: (names) => clear([bestColumn(names, OWNER), bestColumn(names, MEMBER, ID)]),
};

const listOfOneOwner: Shape = {
  fields: ['id'],
  ids: 1,
  required: 1,
  timed: true,
  extraColumns: false,
  match(names) {
    if (columnsNamed(names, OWNER).length > 0) return undefined;
    return clear([bestColumn(names, MEMBER, ID, /id$/)]);
  },
};

const users: Shape = {
  fields: ['id', 'screen_name', 'name'],
  ids: 1,
  required: 2,
  timed: false,
  extraColumns: true,
  match(names) {
    const id = bestColumn(names, /^idstr$/, /^(?:user|account|u)id$/, /^id$/);
    const screenName = bestColumn(
      names,
      /^screenname$/,
      /^(?:username|handle|login|nick(?:name)?)$/,
    );
    const name = bestColumn(names, /^(?:display|full|real)name$/, /^name$/);
    return clear([id, screenName]) && !Number.isNaN(name) ? [id, screenName, name] : undefined;
  },
};

export function shapeOf({ kind, owner }: ImportOptions): Shape {
  if (kind.type === 'list') return owner === undefined ? listEntries : listOfOneOwner;
  if (kind.type === 'blocks') return blocks;
  if (kind.type === 'mutes') return mutes;
  return kind.type === 'users' ? users : follows;
}
