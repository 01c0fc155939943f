// Strict stand-ins for tap's partial assertions, which take [] for any array and 1 for '1'.

const isRecord = (value) =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/** The part of `found` that `wanted` speaks of, with each pattern in place of the text it matches. */
function partOf(found, wanted) {
  if (wanted instanceof RegExp) {
    return typeof found === 'string' && found.search(wanted) >= 0 ? wanted : found;
  }
  if (Array.isArray(wanted) && Array.isArray(found)) {
    return found.map((item, index) => partOf(item, wanted[index]));
  }
  if (!isRecord(wanted) || typeof found !== 'object' || !found || Array.isArray(found))
    return found;
  return Object.fromEntries(
    Object.entries(wanted).map(([key, value]) => [key, partOf(found[key], value)]),
  );
}

/** Like `t.strictSame`, but an object may have further keys, and a RegExp stands for a string. */
export function fits(t, found, wanted, message = 'should fit') {
  t.currentAssert = fits;
  return t.strictSame(partOf(found, wanted), wanted, message);
}

/** The pattern of any string that has `text` in it. */
export const containing = (text) => new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));

const patternOf = (part) => (part instanceof RegExp ? part : containing(part));

/** `part` is a string or a RegExp. */
export function contains(t, text, part, message = `should contain ${part}`) {
  t.currentAssert = contains;
  return fits(t, text, patternOf(part), message);
}

/** Also fails if `text` is no string at all. */
export function lacks(t, text, part, message = `should lack ${part}`) {
  t.currentAssert = lacks;
  const absent = typeof text === 'string' && text.search(patternOf(part)) < 0;
  return t.ok(absent, message, { found: text });
}

/** The promise must be rejected with an error that fits `wanted`. */
export async function failsWith(t, promise, wanted, message = 'should fail') {
  const [outcome] = await Promise.allSettled([promise]);
  return fits(t, outcome, { status: 'rejected', reason: wanted }, message);
}
