// A curated list is a row here, and an edge to each of its members.
import { notFound, type ApiError } from '../../base/errors.js';
import type { Sql } from '../../store/sql/pool.js';

export const MOST_MEMBERS = 5000;
export const MOST_LISTS = 1000;
export const LONGEST_LIST_NAME = 100;
export const LONGEST_DESCRIPTION = 500;

export interface ListDetails {
  name: string;
  description: string;
  isPublic: boolean;
}

export interface CuratedList extends ListDetails {
  id: bigint;
  owner: bigint;
  createdMs: number;
}

export type ListRow = [
  id: string,
  owner: string,
  isPublic: number,
  name: string,
  description: string,
  createdMs: string,
];

export const listOf = ([
  id,
  owner,
  isPublic,
  name,
  description,
  createdMs,
]: ListRow): CuratedList => ({
  id: BigInt(id),
  owner: BigInt(owner),
  isPublic: isPublic === 1,
  name,
  description,
  createdMs: Number(createdMs),
});

/** `rest` is SQL from WHERE on. */
export const selectLists = (sql: Sql, rest: string, values?: unknown[]): Promise<ListRow[]> =>
  sql.rows<ListRow>(
    `SELECT id, owner, is_public, name, description, created_ms FROM curated_lists ${rest}`,
    values,
  );

/** Also for a private list that is another's. */
export const noSuchList = (): ApiError => notFound('No list was found with that id.');
