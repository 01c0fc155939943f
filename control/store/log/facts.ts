// What the log says was done, apart from what the cache needs. Ids are strings, as in its JSON.
import { KIND_ROWS, type EdgeFact } from '../lists/kinds.js';

/** What a user did to a target. A reaction also has its kind, and its post's external id. */
export type Fact = [
  type: EdgeFact,
  user: string,
  target: string,
  reaction?: string,
  external?: string,
];

export type AccountFact = 'suspend' | 'restore' | 'erase';

/** What is no edge, and so no matter for notifications. */
export type OtherFact =
  | [type: 'profile' | 'protect' | 'unprotect' | AccountFact, user: string]
  | [type: 'mark', user: string, position: string]
  | [type: 'list_create' | 'list_update' | 'list_destroy', owner: string, list: string]
  | [type: 'channel_update', channel: string, closed: boolean]
  | [type: 'idlist_add' | 'idlist_remove', kind: string, owner: string, id: string]
  | [type: 'import', kind: string];

/** An act that changed nothing is no fact. */
export type AnyFact = Fact | OtherFact;

const EDGE_FACTS = new Set<string>(KIND_ROWS.flatMap(({ facts }) => Object.values(facts ?? {})));

export const isEdgeFact = (fact: AnyFact): fact is Fact => EDGE_FACTS.has(fact[0]);

/** The events that are facts too. The others only steer delivery. */
export const POST_FACTS = ['post', 'backdate', 'edit', 'delete'] as const;
