// A body must cost little to parse, whoever sends it.
import { parse } from 'lossless-json';
import t from 'tap';
import { parseJson, toJson } from '../../dist/api/http/json.js';
import { fits } from '../harness/assert.js';
import { startStack } from '../harness/stack.js';

const stack = await startStack(t);
const UPDATE = '/1.1/statuses/update.json';
const AS_JSON = { 'content-type': 'application/json' };
const names = (count) => Array.from({ length: count }, (_, index) => `k${index}`);
const objectOf = (count) =>
  JSON.stringify(Object.fromEntries(names(count).map((name) => [name, 1])));
const refusal = (status, message) => ({ status, json: { errors: [{ message }] } });

t.test('only a service token may send many values', async (t) => {
  for (const item of ['1.0', '7', '""', '{}', 'null']) {
    const body = `{"user_id":1,"padding":[${new Array(100_000).fill(item).join()}]}`;
    const send = (as) => stack.post('/1.1/users/lookup.json', { body, as });
    for (const as of [undefined, 1]) fits(t, await send(as), refusal(400, /over 5000 names and/));
    t.equal((await send('service')).status, 200);
  }
  const body = objectOf(80_000);
  const headers = { 'content-length': body.length };
  const stream = await stack.direct.get('/1.1/statuses/home_timeline/stream', { body, headers });
  fits(t, stream, refusal(401, /needs a token/), "a stream's body is not read");
});

t.test('a long string is read', async (t) => {
  const sent = { status: 'a + b', padding: ' '.repeat(1_000_000) };
  for (const body of [{ json: sent }, { form: sent }]) {
    fits(t, await stack.post(UPDATE, { as: 1, ...body }), { status: 200, json: { text: 'a + b' } });
  }
});

t.test('text that would be costly to decode is refused', async (t) => {
  const lookup = (options) => stack.post('/1.1/users/lookup.json', options);
  // Sorting these marks would take minutes.
  const screen_name = `a${'\u0301'.repeat(250_000)}${'\u0323'.repeat(250_000)}`;
  fits(t, await lookup({ json: { screen_name } }), refusal(400, /screen_name must be 1 to 64/));
  const decomposed = '\u1f82'.repeat(64).normalize('NFD');
  fits(t, await lookup({ json: { screen_name: decomposed } }), { status: 200 });

  const labelled = (charset) => ({ 'content-type': `text/plain; charset=${charset}` });
  for (const charset of ['utf-7', 'UTF-7-IMAP', 'cesu8']) {
    const reply = await lookup({ body: 'user_id=1', headers: labelled(charset) });
    fits(t, reply, refusal(400, new RegExp(`"${charset}" encoding is not supported`, 'i')));
  }
  const latin1 = { body: Buffer.from('status=café', 'latin1'), headers: labelled('ISO-8859-1') };
  fits(t, await stack.post(UPDATE, { as: 1, ...latin1 }), { json: { text: 'café' } });
});

t.test("a user's longest post fits, however it is escaped", async (t) => {
  const [status, data] = ['🧶'.repeat(5000), JSON.stringify(new Array(2047).fill(1))];
  const escaped = (text) =>
    text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const body = `{"status":"${escaped(status)}","data":"${escaped(data)}"}`;
  for (const sent of [
    { body, headers: AS_JSON },
    { json: { status, data: JSON.parse(data) } },
    { form: { status, data } },
  ]) {
    fits(t, await stack.post(UPDATE, { as: 1, ...sent }), { status: 200, json: { text: status } });
  }
  const form = { status: `${status}x` };
  fits(t, await stack.post(UPDATE, { as: 1, form }), refusal(400, /longer than 5000/));
});

t.test('too many names are refused, and a large batch is not', async (t) => {
  const send = (body) => stack.post('/1.1/statuses/batch.json', { as: 'service', body });
  fits(t, await send(objectOf(80_000)), refusal(400, /over 1000 names/));
  fits(t, await send(`{"posts":[${objectOf(1001)}]}`), refusal(400, /over 1000 names/));
  fits(t, await send(names(100_000).join('&')), refusal(400, /over 1000 parameters/));
  fits(t, await send(`{"a":${'['.repeat(1_000_000)}`), refusal(400, /nested too deeply/));
  const post = `{"user_id":9007199254740993,"status":"a","data":${objectOf(400)}}`;
  const { json } = await send(`{"posts":[${new Array(100).fill(post).join()}]}`);
  fits(t, json.results[99], { user: { id_str: '9007199254740993' }, data: { k399: 1 } });
});

t.test('JSON is read as lossless-json reads it', async (t) => {
  for (const text of [
    '9223372036854775807',
    ' [-0, 1.50, 1E+400, -2e-3, 0.5, 0, -7, 999999999999999, 9007199254740993, true, false, null, "", [], {}] ',
    '{"1":"2","a\\"3:":"4\\\\","b" :[{"b":5},{"b":"{[6"}],"\\u0063":7}',
    '{"__proto__":{"a":1.0},"b":2}',
    objectOf(1000),
  ]) {
    t.equal(toJson(parseJson(text, 'It')), toJson(parse(text)), text.slice(0, 60));
  }
  const faulty = ['', '01', '--1', '1.', '.5', '1e', '+1', '[1 2]', '[1,]', '"a":1', '"\n"', '{"a'];
  for (const text of faulty) t.throws(() => parseJson(text, 'It'), /It is not valid JSON/, text);
  t.throws(() => parseJson('{"a":1,"\\u0061":2}', 'It'), /"a" is given twice/);
});
