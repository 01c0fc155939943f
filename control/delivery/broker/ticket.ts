// A ticket is signed, so that one still in the queue can be told from one that was never issued.
//
//   | issued ms: 6 | random: 10 | author, or -1 for a batch: 8 | signature: 12 |   in hex
//   |<----------- id ---------->|
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { DAY_MS } from '../../base/concurrency/time.js';
import type { Settings } from '../../base/settings/schema.js';

export const TICKET_LIFE_MS = 7 * DAY_MS;

const [TIME_BYTES, ID_BYTES, BODY_BYTES, SIGNATURE_BYTES] = [6, 16, 24, 12];
const BATCH = -1n;

interface Ticket {
  /** In hex. It names the message and its outcome. */
  id: string;
  /** Absent for a batch. */
  author?: bigint;
}

const sign = (secret: string, body: Buffer): Buffer =>
  createHmac('sha256', secret).update('ticket:').update(body).digest().subarray(0, SIGNATURE_BYTES);

export function issueTicket(secret: string, author: bigint | undefined, now = Date.now()) {
  const body = randomBytes(BODY_BYTES);
  body.writeUIntBE(now, 0, TIME_BYTES);
  body.writeBigInt64BE(author ?? BATCH, ID_BYTES);
  const text = body.toString('hex') + sign(secret, body).toString('hex');
  return { id: body.toString('hex', 0, ID_BYTES), text };
}

/** Undefined for one that is invented or expired. */
export function readTicket(
  { secret, secondarySecret }: Settings,
  text: string,
): Ticket | undefined {
  const bytes = Buffer.from(text, 'hex');
  if (bytes.length !== BODY_BYTES + SIGNATURE_BYTES || bytes.toString('hex') !== text) return;
  const [body, signature] = [bytes.subarray(0, BODY_BYTES), bytes.subarray(BODY_BYTES)];
  const isSigner = (key?: string) =>
    key !== undefined && timingSafeEqual(sign(key, body), signature);
  if (![secret, secondarySecret].some(isSigner)) return;
  if (Date.now() - body.readUIntBE(0, TIME_BYTES) > TICKET_LIFE_MS) return;
  const author = body.readBigInt64BE(ID_BYTES);
  return { id: body.toString('hex', 0, ID_BYTES), author: author === BATCH ? undefined : author };
}
