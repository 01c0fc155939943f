import { forbidden, invalid, missing } from '../../base/errors.js';
import { parseTopic } from '../syndication/urls.js';
import { isHttp } from '../../base/outbound/client.js';
import { isOpenToAll } from '../../social/visibility/viewer.js';
import type { HubContext } from './context.js';
import type { HubRequest } from './requests.js';
import { canonical, LONGEST_URL } from './urls.js';

type Rules = Pick<HubContext, 'settings' | 'client'>;

type HubForm =
  | { request: HubRequest; waits: boolean }
  /** The external topics that a publisher says have changed. */
  | { published: string[] };

const SECRET_BYTES_BELOW = 200;
const LONGEST_TOKEN = 1024;
const LONGEST_HOST = 253;
const MOST_PUBLISHED = 100;

function checkedUrl(name: string, text: string | null): string {
  if (!text) throw missing(name);
  if (Buffer.byteLength(text) > LONGEST_URL) {
    throw invalid(`${name} is longer than ${LONGEST_URL} bytes.`);
  }
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !isHttp(url) || url.hostname.length > LONGEST_HOST || /\p{Cc}/u.test(text)) {
    throw invalid(`${name} must be an absolute http or https URL.`);
  }
  return text;
}

function checkAddress({ client }: Rules, name: string, url: string): void {
  const refusal = client.policy.literalRefusal(new URL(url));
  if (refusal) throw forbidden(`${name} is refused. ${refusal.message}`);
}

/** Whether the topic is someone else's. Throws if the hub may not serve it. */
function checkTopic(context: Rules, topic: string): boolean {
  const { settings } = context;
  const { publicUrl } = settings;
  if (!isOpenToAll(settings)) throw forbidden('The hub is closed unless reads is public.');
  if (parseTopic(publicUrl, canonical(topic))) return false;
  if (!settings.hub.external) {
    throw forbidden(`The topic is not a feed under ${publicUrl}, and hub.external is off.`);
  }
  checkAddress(context, 'The topic', topic);
  return true;
}

function grantedLease({ settings: { hub } }: Rules, asked: string): number {
  if (!/^\d*$/.test(asked)) throw invalid('hub.lease_seconds must be a positive whole number.');
  const seconds = Number(asked) || hub.leaseSeconds;
  return Math.min(Math.max(seconds, hub.minLeaseSeconds), hub.maxLeaseSeconds);
}

function readPublish(context: Rules, form: URLSearchParams): HubForm {
  const topics = ['hub.url', 'hub.url[]', 'hub.topic'].flatMap((name) =>
    form.getAll(name).map((text) => checkedUrl(name, text)),
  );
  if (topics.length === 0) throw missing('hub.url or hub.topic');
  if (topics.length > MOST_PUBLISHED)
    throw invalid(`A ping names at most ${MOST_PUBLISHED} topics.`);
  return { published: topics.filter((topic) => checkTopic(context, topic)) };
}

/** Throws an ApiError for whatever can be refused without asking anyone. */
export function readForm(context: Rules, form: URLSearchParams): HubForm {
  const mode = form.get('hub.mode');
  if (!mode) throw missing('hub.mode');
  if (mode === 'publish') return readPublish(context, form);
  if (mode !== 'subscribe' && mode !== 'unsubscribe') {
    throw invalid('hub.mode must be subscribe, unsubscribe or publish.');
  }
  const request: HubRequest = {
    mode,
    topic: checkedUrl('hub.topic', form.get('hub.topic')),
    callback: checkedUrl('hub.callback', form.get('hub.callback')),
    verifyToken: form.get('hub.verify_token') ?? undefined,
  };
  if (Buffer.byteLength(request.verifyToken ?? '') > LONGEST_TOKEN) {
    throw invalid(`hub.verify_token is longer than ${LONGEST_TOKEN} bytes.`);
  }
  if (mode === 'subscribe') {
    const secret = form.get('hub.secret') ?? '';
    if (Buffer.byteLength(secret) >= SECRET_BYTES_BELOW) {
      throw invalid(`hub.secret must be shorter than ${SECRET_BYTES_BELOW} bytes.`);
    }
    if (secret !== '') request.secret = secret;
    // Only PubSubHubbub 0.3 has hub.verify, and it knows no other signature.
    request.algorithm = form.has('hub.verify') ? 'sha1' : context.settings.hub.signature;
    request.leaseSeconds = grantedLease(context, form.get('hub.lease_seconds')?.trim() ?? '');
    checkTopic(context, request.topic);
  }
  checkAddress(context, 'hub.callback', request.callback);
  const preferred = /\ba?sync\b/.exec(form.getAll('hub.verify').join())?.[0];
  return { request, waits: preferred === 'sync' };
}
