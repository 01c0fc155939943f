import type { OutgoingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import type { OutboundClient, Reply } from './client.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MOST_REDIRECTS = 5;

async function decompressed(reply: Reply, maxOutputLength: number): Promise<Reply> {
  const coding = reply.headers['content-encoding']?.toLowerCase() ?? '';
  if (reply.body.length === 0 || !/^(br|deflate|(x-)?gzip)$/.test(coding)) return reply;
  const decompress = coding === 'br' ? promisify(brotliDecompress) : promisify(unzip);
  return { ...reply, body: await decompress(reply.body, { maxOutputLength }) };
}

/** A GET that follows redirects, each through the guard, all within one time limit. */
export async function download(
  client: OutboundClient,
  start: URL,
  conditions: OutgoingHttpHeaders,
  maxBytes: number,
): Promise<Reply> {
  const headers = { ...conditions, 'Accept-Encoding': 'gzip' };
  const deadline = Date.now() + client.timeoutMs;
  try {
    for (let url = start, hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const timeoutMs = Math.max(1, deadline - Date.now());
      const reply = await client.send(url, { headers, maxBytes, timeoutMs });
      const { location } = reply.headers;
      if (!location || !REDIRECTS.has(reply.status)) return await decompressed(reply, maxBytes);
      url = new URL(location, url);
    }
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new Error(`The body is larger than hub.maxBodyBytes (${maxBytes}).`, { cause });
  }
  throw new Error(`There were more than ${MOST_REDIRECTS} redirects.`);
}
