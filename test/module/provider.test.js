// What a worker does with the keys that it is given, and with its verdicts.
import t from 'tap';
import { mintToken } from '../harness/http.js';
import { startProvider } from '../harness/provider.js';
import { ModelList, range } from './model.js';
import { SECRET, startRig } from './rig.js';

const provider = await startProvider(t);
const rig = await startRig(t, {
  reads: 'owner',
  leaseMs: 1000,
  cache: { maxStaleSeconds: 600 },
  direct: true,
});
const [control] = rig.controls;
const page = (await rig.store(new ModelList(7, [1, 2]))).page();
const [rsa, ec] = provider.keys;
const [ofRsa, ofEc] = await Promise.all([rsa, ec].map((key) => provider.token(7, { key })));

function lineOf({ publicKey, kid }) {
  const parts = [publicKey.export({ type: 'spki', format: 'der' }), Buffer.from(kid)];
  return `key ${parts.map((part) => part.toString('base64url')).join(' ')}\n`;
}

let versions = 0;

async function giveKeys(lines, issuer = provider.issuer) {
  const version = String(++versions);
  const text = `issuer ${issuer}\naudience ${provider.audience}\nclaim sub\n${lines.join('')}`;
  control.provider = (held) => `keys ${version}\n${held === version ? '' : text}`;
  await rig.whenPolled();
}

const isServed = async (token) => (await rig.read(page, { token })) !== 'service';
const served = async () => [await isServed(ofRsa), await isServed(ofEc)];

t.test('verdicts last only as long as the rules that gave them', async (t) => {
  t.strictSame(await served(), [false, false], 'no provider');
  await giveKeys([lineOf(rsa), 'key AAAA \n', lineOf(ec)]);
  t.strictSame(await served(), [true, true], 'a key that cannot be used spoils no other');
  await giveKeys([lineOf({ ...ec, kid: '' })]);
  t.strictSame(await served(), [false, true], 'a key without a kid suits any');
  await giveKeys([lineOf(ec)], 'another');
  t.strictSame(await served(), [false, false], 'another issuer');

  for (const text of ['keys 0\n', 'keys 999\n', 'keys 999\nissuer\n', '']) {
    await giveKeys([lineOf(ec)]);
    t.ok(await isServed(ofEc));
    control.provider = () => text;
    await rig.whenPolled();
    t.notOk(await isServed(ofEc), JSON.stringify(text));
  }
});

t.test('more tokens than a worker keeps', async (t) => {
  const pad = 'x'.repeat(2950);
  const tokens = range(8400).map((jti) => mintToken(SECRET, 7, { jti: String(jti), pad }));
  const queue = [...tokens, ...tokens.slice(0, 50)].values();
  const reader = async () => {
    for (const token of queue) await rig.whenServed(page, { token });
  };
  t.ok(tokens.join('').length > 32 * 1024 * 1024);
  await t.resolves(Promise.all(range(8).map(reader)));
});

t.test('a stale page needs a token and a key that last', async (t) => {
  await giveKeys([lineOf(rsa), lineOf(ec)]);
  control.reply = () => 'SERVER_ERROR the database is unavailable\r\n';
  const echo = rig.serve;
  // The module's question is a HEAD, so what it hands over can still be told.
  rig.serve = (request, response) =>
    request.method === 'HEAD' ? response.writeHead(503).end() : echo(request, response);
  await rig.whenAnsweredBy(['stale'], page, { token: ofRsa });

  const brief = await provider.token(7, { claims: { exp: Math.floor(Date.now() / 1000) + 3 } });
  t.equal(await rig.read(page, { token: brief }), 'stale');
  await rig.whenAnsweredBy(['service'], page, { token: brief });

  await giveKeys([lineOf(ec)]);
  t.strictSame(await served(), [false, true]);
  t.equal(rig.nginx.log().match(/an error or an invalid reply/g).length, 1, 'logged once');
});
