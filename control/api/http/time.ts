const ISO = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/;
const TWITTER = /^\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}$/;
const UNIX = /^\d{1,14}(\.\d+)?$/;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LEAST_MILLISECONDS = 1e11;

/** Unix milliseconds, from the forms that cannot be misread. */
export function parseTime(text: string): number | undefined {
  if (UNIX.test(text)) {
    const value = Number(text);
    return Math.round(value < LEAST_MILLISECONDS ? value * 1000 : value);
  }
  const time = ISO.test(text) || TWITTER.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** As in `Wed Oct 10 20:19:24 +0000 2018`. */
export function twitterTime(ms: number): string {
  const [weekday = '', day, month, year, time] = new Date(ms).toUTCString().split(' ');
  return `${weekday.slice(0, 3)} ${month} ${day} ${time} +0000 ${year}`;
}
