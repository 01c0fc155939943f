/** How the file was understood, for the summary. Columns count from 1. */
export interface Reading {
  encoding: string;
  /** Empty for JSON, whose keys stand in `header`. */
  separator: string;
  header: string[] | null;
  columns: Record<string, number>;
  /** The names of the columns that play no part, or their numbers where there is no header. */
  unread: string[];
  mirrored: boolean;
}

export const unreadColumns = (names: string[], read: (number | undefined)[]): string[] =>
  names.filter((name, column) => name && !read.includes(column));
