import { createHmac } from 'node:crypto';
import { Agent, request } from 'node:http';
import { text as readText } from 'node:stream/consumers';

const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** A token for a user id or for `'service'`, made as an application would, without Skein's code. */
export function mintToken(secret, who, claims = {}) {
  const subject = who === 'service' ? { scope: 'service' } : { sub: String(who) };
  const exp = Math.floor(Date.now() / 1000) + 3600;
  const signed = `${encode({ alg: 'HS256', typ: 'JWT' })}.${encode({ ...subject, exp, ...claims })}`;
  return `${signed}.${createHmac('sha256', secret).update(signed).digest('base64url')}`;
}

const urlEncoded = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined)).toString();

const bigintsAsText = (_key, value) => (typeof value === 'bigint' ? String(value) : value);

/**
 * A keep-alive client. Every call takes a path and these options:
 *   query, form   objects, sent URL-encoded
 *   json, body    a JSON value (bigints go as strings), or raw text or bytes
 *   as            a user id or 'service', to send a token for; or `token`, to send that one
 *   headers
 * It resolves to {status, headers, text, json} whatever the status. `json` is parsed by
 * JSON.parse, which rounds numbers past 2^53: use `stringify_ids` or `text` for those.
 */
export class HttpClient {
  // Idle sockets close before any server would close them under a new request.
  #agent = new Agent({ keepAlive: true, timeout: 3000 });

  constructor(url, { secret, token } = {}) {
    Object.assign(this, { url, secret, token });
  }

  get = (path, options) => this.request('GET', path, options);
  head = (path, options) => this.request('HEAD', path, options);
  post = (path, options) => this.request('POST', path, options);
  put = (path, options) => this.request('PUT', path, options);

  async request(method, path, { query, form, json, body, as, token, headers } = {}) {
    token ??= as === undefined ? this.token : mintToken(this.secret, as);
    if (query) path += (path.includes('?') ? '&' : '?') + urlEncoded(query);
    if (form) body = urlEncoded(form);
    if (json !== undefined) body = JSON.stringify(json, bigintsAsText);
    headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(form && { 'content-type': 'application/x-www-form-urlencoded' }),
      ...(json !== undefined && { 'content-type': 'application/json' }),
      ...(body !== undefined && { 'content-length': Buffer.byteLength(body) }),
      ...headers,
    };
    const reply = await new Promise((resolve, reject) => {
      request(this.url, { method, path, headers, agent: this.#agent }, resolve)
        .on('error', reject)
        // Beside a body that is a string, Node would write the headers as UTF-8.
        .end(typeof body === 'string' ? Buffer.from(body) : body);
    });
    const text = await readText(reply);
    const isJson = text !== '' && /[/+]json/.test(reply.headers['content-type']);
    return {
      status: reply.statusCode,
      headers: reply.headers,
      text,
      json: isJson ? JSON.parse(text) : undefined,
    };
  }

  /** Drops the open connections; later calls make new ones. */
  close() {
    this.#agent.destroy();
  }
}
