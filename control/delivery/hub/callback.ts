import { messageOf } from '../../base/errors.js';
import { isSuccess, type OutboundClient, type Outgoing } from '../../base/outbound/client.js';

/** Calls a subscriber. No answer, and any answer but 2xx, gives an `error`. */
export async function callBack(
  client: OutboundClient,
  url: string | URL,
  outgoing: Outgoing,
): Promise<{ status?: number; body?: Buffer; error?: string }> {
  try {
    const { status, body } = await client.send(new URL(url), outgoing);
    if (isSuccess(status)) return { status, body };
    return { status, error: `The callback answered ${status}.` };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
