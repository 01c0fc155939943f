/** From 1,000, MariaDB turns an IN list into a table. */
export const IDS_PER_STATEMENT = 900;

/** MySQL tests each row against every condition, so a statement's cost grows as the square. */
export const DELETES_PER_STATEMENT = 100;

/** So many ids as one text fit group_concat_max_len. */
export const IDS_PER_CONCAT = 40_000;
