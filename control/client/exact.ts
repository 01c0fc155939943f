/** Puts each `NAME_str` in the place of `NAME`, which JSON.parse may have rounded. */
export function makeExact(reply: unknown): void {
  if (typeof reply !== 'object' || reply === null) return;
  if (Array.isArray(reply)) return reply.forEach(makeExact);
  const fields = reply as Record<string, unknown>;
  for (const [name, value] of Object.entries(fields)) {
    if (name.endsWith('_str')) {
      fields[name.slice(0, -'_str'.length)] = value;
      delete fields[name];
    }
    // The names in these are the application's.
    if (name !== 'data' && name !== 'reactions') makeExact(value);
  }
}
