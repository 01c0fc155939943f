/** What a kind of import wants from a table. */
export interface Shape {
  /** The fields, in the order of a file without a header and of --columns. */
  fields: string[];
  /** How many of the first fields hold ids. */
  ids: number;
  /** How many of the first fields a file must have. */
  required: number;
  /** Whether rows may carry a time. */
  timed: boolean;
  /** Whether a file with no header may have columns beyond the fields. */
  extraColumns: boolean;
  /** Gives each field's column (-1 if absent), or nothing unless the header is clear. */
  match(names: string[]): number[] | undefined;
}

/** Makes "Follower ID", "follower_id" and "followerId" one name. */
export function foldName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
}

export function columnsNamed(names: string[], pattern: RegExp): number[] {
  return names.flatMap((name, column) => (pattern.test(name) ? [column] : []));
}

/** The column for the first pattern that matches: -1 if none does, NaN if two columns do. */
export function bestColumn(names: string[], ...patterns: RegExp[]): number {
  for (const pattern of patterns) {
    const [column, rival] = columnsNamed(names, pattern);
    if (column !== undefined) return rival === undefined ? column : NaN;
  }
  return -1;
}
