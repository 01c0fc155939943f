const FAULT = /\[(alert|emerg)\]|Sanitizer|runtime error:/;

/** The lines of an nginx error log that show a fault and match none of the expected patterns. */
export const unexpectedFaults = (log, expected = []) =>
  log.split('\n').filter((line) => FAULT.test(line) && !expected.some((each) => each.test(line)));
