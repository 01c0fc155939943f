import { createHash } from 'node:crypto';
import { serve } from './subscribers.js';

export const ATOM = 'application/atom+xml';

/** Each entry is an id, or an id and a title. */
export const atomOf = (...entries) =>
  '<feed xmlns="http://www.w3.org/2005/Atom"><id>urn:feed</id>' +
  entries
    .map((entry) => [entry].flat())
    .map(([id, title = `#${id}`]) => `<entry><id>urn:${id}</id><title>${title}</title></entry>`)
    .join('') +
  '</feed>';

/** Someone else's topic. Change its `body` at will; `answers` has each fetch's status. */
export async function startPublisher(t, stack, type, body) {
  const publisher = {
    body,
    answers: [],
    ping: (name = 'hub.url') =>
      stack.post('/hub', { form: { 'hub.mode': 'publish', [name]: publisher.url } }),
  };
  const origin = await serve(t, (request, response) => {
    const etag = `"${createHash('sha256').update(publisher.body).digest('hex')}"`;
    const status = request.headers['if-none-match'] === etag ? 304 : 200;
    publisher.answers.push(status);
    response.writeHead(status, { 'content-type': type, etag }).end(publisher.body);
  });
  return Object.assign(publisher, { url: `${origin}/topic` });
}
