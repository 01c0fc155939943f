/** From 1,000, MariaDB turns an IN list into a table. */
export const IDS_PER_STATEMENT = 900;
