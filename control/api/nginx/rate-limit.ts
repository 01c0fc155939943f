import type { Settings } from '../../base/settings/schema.js';
import { block, rangeArgument } from './syntax.js';

type RateLimit = Settings['rateLimit'];

/** For the http block. nginx does not count a request whose key is empty. */
export function rateLimitZone({ perSecond, exemptAddresses }: RateLimit): string[] {
  if (perSecond === 0) return [];
  const exempt = exemptAddresses.map((range) => `${rangeArgument(range)} 1;`);
  return [
    ...block('geo $skein_exempt', ['default 0;', ...exempt]),
    // A text id may look like an address.
    ...block('map $skein_user $skein_caller', ['"" $remote_addr;', 'default u$skein_user;']),
    ...block('map $skein_exempt $skein_limit_key', ['0 $skein_caller;', 'default "";']),
    `limit_req_zone $skein_limit_key zone=skein_callers:16m rate=${perSecond}r/s;`,
  ];
}

/** nginx counts a request once, however many locations it passes through. */
export function rateLimitRules({ perSecond, burst = perSecond }: RateLimit): string[] {
  if (perSecond === 0) return [];
  return [
    `limit_req zone=skein_callers${burst > 0 ? ` burst=${burst} nodelay` : ''};`,
    'limit_req_status 429;',
    '# A line for each refusal would fill the disk in a flood.',
    'limit_req_log_level info;',
  ];
}
