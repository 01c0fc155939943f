/** An admin route's body, unparsed, as JSON Lines must be. With a `body` it is a POST. */
export async function adminText(stack, path, { query, body }) {
  const reply = await fetch(`${stack.adminUrl}${path}?${new URLSearchParams(query)}`, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${stack.adminToken}` },
    body,
  });
  return reply.text();
}
