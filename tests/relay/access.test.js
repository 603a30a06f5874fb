// Tests access control with --token and --origins.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';

import { assertBytes, bytes } from './helpers/bytes.js';
import { expectQuiet } from './helpers/client.js';
import { Holder } from './helpers/holder.js';
import { ANY_PORT, relayTestWith, runToExit, withRelay } from './helpers/relay.js';
import { PATIENCE_MS } from './helpers/wait.js';

const TOKEN = 'hush 7c1e0b5a9d';
const GUARDED = ['--token', TOKEN];
const BY_ENVIRONMENT = { env: { RELAN_TOKEN: TOKEN } };

const mac = (name, token = TOKEN) => createHmac('sha256', token).update(name).digest('hex');
const sign = (name, token) => `${name}-${mac(name, token).slice(0, 20)}`;

for (const [how, flags, setup] of [
  ['--token', GUARDED],
  ['RELAN_TOKEN', [], BY_ENVIRONMENT],
  ['--token, over RELAN_TOKEN,', GUARDED, { env: { RELAN_TOKEN: 'other' } }],
]) {
  relayTestWith(flags, `${how} serves signed rooms and no others`, async (relay) => {
    const signed = sign('game');
    const [a, b] = await relay.gather(`/${signed}`, `/${signed}/?x=1`);
    const wrong = [
      '', 'game', 'game-', signed.slice(0, -1), `${signed}0`, `${signed.slice(0, -1)}x`, `x${signed}`,
      signed.replace('game', 'Game'), signed.replace('-', '_'), signed.replace('-', ''), signed.slice(5),
      `game-${signed.slice(5).toUpperCase()}`, `game-${mac('game')}`, sign('game', 'other'), sign('game', ''),
      `${signed}/below`, `game?${signed}`, sign('a/game'), `game?token=${encodeURIComponent(TOKEN)}`,
      `game?relan=1&hold=9&resume=${'0'.repeat(32)}`,
    ];
    for (const name of wrong) assert.equal(await relay.status(`/${name}`), 403, name);
    await expectQuiet(a, b);
    await relay.expectCounters({ wrong_token: wrong.length });
  }, setup);
}

relayTestWith(GUARDED, 'the last segment alone names a room, so an invite makes only one', async (relay) => {
  await relay.gather(`/${sign('game')}`, `/a/${sign('game')}`, `/b/c//${sign('game')}`);
  for (const name of ['with-dashes', '%41', 'admin', sign('game')]) await relay.gather(`/${sign(name)}`);
  assert.equal(await relay.status(`/admin/${sign('game')}`), 404);
});

relayTestWith(GUARDED, 'the manual\'s openssl line signs a name', async (relay) => {
  const manual = fs.readFileSync(new URL('../../docs/operators/relay.md', import.meta.url), 'utf8');
  const [line] = /^echo .*openssl dgst.*$/m.exec(manual);
  const env = { ...process.env, RELAN_TOKEN: TOKEN };
  const name = execFileSync('sh', ['-c', line], { env, encoding: 'utf8', timeout: PATIENCE_MS }).trim();
  await relay.gather(`/${name}`, `/${sign('NAME')}`);
});

test('an invite makes its room on another relay with that token, and after a restart', async (t) => {
  const invite = `/${sign('game')}`;
  let holder;
  await withRelay(t, [ANY_PORT, ...GUARDED], async (relay) => {
    await relay.join(invite);
    holder = await Holder.join(relay, invite);
    await withRelay(t, [ANY_PORT], (twin) => twin.gather(invite), BY_ENVIRONMENT);
    await withRelay(t, [ANY_PORT, '--token', 'other'], async (stranger) => {
      assert.equal(await stranger.status(invite), 403);
    });
  });
  await withRelay(t, [ANY_PORT, ...GUARDED], async (relay) => {
    holder.relay = relay;
    assertBytes((await holder.rejoin()).subarray(0, 3), bytes('01 01 01'));
  });
});

relayTestWith(GUARDED, 'the log shows no room, MAC or token of either kind', async (relay) => {
  const holder = await Holder.join(relay, `/hush/${sign('hush')}`);
  holder.cut();
  await relay.logged(/is away/);
  await holder.resume();
  const stale = await holder.dial();
  holder.sayResume(stale, { attempt: 0 });
  await stale.closed();
  assert.equal(await relay.status('/hush'), 403);
  assert.equal(await relay.status(`/${'hush'.repeat(99)}`), 414);
  await relay.stop();
  assert.match(relay.stderr, /joined[^]*is back/);
  for (const secret of ['hush', mac('hush').slice(0, 8), holder.token.slice(0, 8)]) {
    assert.ok(!relay.stderr.includes(secret), secret);
  }
});

for (const [args, option] of [
  [['--token', ''], /--token/],
  [[`--tokn=${TOKEN}`], /--token/],
  [['--origins', 'a.example'], /--origins/],
  [['--origins', 'https://a.example/page'], /--origins/],
  [['--origins', 'https://*.example'], /--origins/],
]) {
  test(`${JSON.stringify(args)} exits 2, and shows no token`, async () => {
    const { status, stderr } = await runToExit([ANY_PORT, ...args], BY_ENVIRONMENT);
    assert.equal(status, 2, stderr);
    assert.match(stderr, option);
    assert.doesNotMatch(stderr, /hush/);
  });
}

const ORIGINS = ['--origins', 'https://a.example,http://b.example:8080, HTTPS://C.example:443/'];

relayTestWith(ORIGINS, '--origins lets in those listed, and clients that send none', async (relay) => {
  for (const origin of [null, 'https://a.example', 'http://b.example:8080', 'https://c.example']) {
    assert.equal(await relay.status('/room', { Origin: origin }), 101, origin);
  }
  await relay.expectCounters({});
});

relayTestWith(ORIGINS, '--origins refuses all others, also for a resume', async (relay) => {
  const holder = await Holder.join(relay, '/room');
  const wrong = [
    'http://a.example', 'https://a.example:8443', 'https://a.example.test', 'https://www.a.example',
    'https://a.exampl', 'http://b.example', 'a.example', 'null', '', 'https://a.example,https://d.example',
  ];
  for (const origin of wrong) assert.equal(await relay.status('/room', { Origin: origin }), 403, origin);
  assert.equal(await relay.status(`${holder.path}&resume=${holder.token}`, { origin: wrong[0] }), 403);
  await relay.expectCounters({ wrong_origin: wrong.length + 1 });
});
