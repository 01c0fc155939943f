/** The admin port's metrics, by name and labels as they are printed. */
export async function scrape(stack) {
  const { status, text } = await stack.admin.get('/metrics');
  if (status !== 200) throw new Error(`/metrics answered ${status}: ${text}`);
  const samples = text.split('\n').filter((line) => line !== '' && !line.startsWith('#'));
  return Object.fromEntries(
    samples.map((line) => {
      const [, name, value] = /^(.+) (\S+)$/.exec(line);
      return [name, Number(value)];
    }),
  );
}
