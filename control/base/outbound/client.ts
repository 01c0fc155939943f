import http from 'node:http';
import https from 'node:https';
import type { AddressPolicy } from './addresses.js';
import { guardedLookup } from './lookup.js';
import { Pacer } from './pacer.js';

export interface Outgoing {
  /** Makes it a POST. */
  body?: Buffer;
  headers?: http.OutgoingHttpHeaders;
  /** The most of the reply's body to take. Without it, only the status counts. */
  maxBytes?: number;
  timeoutMs?: number;
}

export interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

/** An unwanted body is read this far, to keep the connection. */
const DRAINED_BYTES = 65_536;
/** Below the five seconds after which many servers close an idle connection. */
const IDLE_MS = 4000;

class StaleConnection extends Error {}

export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

export const isHttp = (url: URL): boolean => url.protocol === 'http:' || url.protocol === 'https:';

/** Requests to URLs that strangers chose: guarded, and bounded in time and size. No redirects. */
export class OutboundClient {
  private readonly plain: http.Agent;
  private readonly secure: https.Agent;
  private readonly pacer = new Pacer();
  private closed = false;

  constructor(
    readonly policy: AddressPolicy,
    readonly timeoutMs: number,
  ) {
    const options = { keepAlive: true, timeout: IDLE_MS, lookup: guardedLookup(policy) };
    this.plain = new http.Agent(options);
    this.secure = new https.Agent(options);
  }

  async send(url: URL, outgoing: Outgoing = {}): Promise<Reply> {
    if (!isHttp(url)) throw new Error(`${url.protocol} is not HTTP or HTTPS.`);
    const refusal = this.policy.literalRefusal(url);
    if (refusal) throw refusal;
    const exchange = (): Promise<Reply> => this.exchange(url, outgoing);
    return this.pacer.run(url.host, () =>
      exchange().catch((error: unknown) => {
        if (error instanceof StaleConnection) return exchange();
        throw error;
      }),
    );
  }

  /** Fails the requests under way. */
  close(): void {
    this.closed = true;
    this.plain.destroy();
    this.secure.destroy();
  }

  private exchange(url: URL, outgoing: Outgoing): Promise<Reply> {
    const { body, maxBytes, timeoutMs = this.timeoutMs } = outgoing;
    return new Promise((resolve, reject) => {
      if (this.closed) throw new Error('The service is stopping.');
      const agent = url.protocol === 'https:' ? this.secure : this.plain;
      const request = (agent === this.secure ? https : http).request(url, {
        agent,
        method: body ? 'POST' : 'GET',
        headers: { 'User-Agent': 'Skein', ...outgoing.headers },
      });
      let head: Omit<Reply, 'body'> | undefined;

      const fail = (error: Error): void => {
        clearTimeout(timer);
        if (head && maxBytes === undefined) resolve({ ...head, body: Buffer.alloc(0) });
        else reject(error);
        request.destroy();
      };
      const timer = setTimeout(() => {
        fail(new Error('There was no whole answer within hub.timeoutMs.'));
      }, timeoutMs);

      request.on('error', (error: NodeJS.ErrnoException) => {
        const stale = request.reusedSocket && !head && error.code === 'ECONNRESET';
        // Failing on each of several addresses gives an error with no message.
        const message = error.message || (error.code ?? 'The connection failed.');
        fail(stale ? new StaleConnection(message) : Object.assign(error, { message }));
      });
      request.on('response', (response) => {
        const answered = (head = { status: response.statusCode ?? 0, headers: response.headers });
        const chunks: Buffer[] = [];
        let size = 0;
        response.on('data', (chunk: Buffer) => {
          size += chunk.length;
          if (size <= (maxBytes ?? DRAINED_BYTES)) chunks.push(chunk);
          else fail(new RangeError(`The answer is larger than ${maxBytes} bytes.`));
        });
        response.on('error', fail).on('end', () => {
          clearTimeout(timer);
          resolve({ ...answered, body: Buffer.concat(chunks) });
        });
      });
      request.end(body);
    });
  }
}
