/** The sum of the server's status counters whose names match the LIKE pattern. */
export async function sqlCounter(stack, pattern) {
  const rows = await stack.sql('SHOW GLOBAL STATUS LIKE ?', [pattern]);
  return rows.reduce((sum, row) => sum + Number(row.Value), 0);
}

export const rowsRead = (stack) => sqlCounter(stack, 'Handler\\_read\\_%');

/** Every read of a list or a timeline from SQL is one snapshot, which ends in a commit. */
export const snapshotsTaken = (stack) => sqlCounter(stack, 'Com\\_commit');

/** With those that MariaDB drops inside an index, which `rowsRead` leaves out. */
export const rowsExamined = async (stack) =>
  (await rowsRead(stack)) + (await sqlCounter(stack, 'Handler\\_icp\\_attempts'));

export const statementsRun = (stack) => sqlCounter(stack, 'Questions');
