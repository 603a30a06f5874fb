// Tests every route of the admin API, authenticated with the static token.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { LEAVE, bytes } from '../relay/helpers/bytes.js';
import { expectQuiet } from '../relay/helpers/client.js';
import { Holder } from '../relay/helpers/holder.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { eventually } from '../relay/helpers/wait.js';
import { MAC, introduce, seatPlayer } from './helpers/player.js';
import { DESCRIPTION, TOKEN, WITH_TOKEN, startServer, untriedRoutes } from './helpers/server.js';

const HOUSE = '192.168.0.1';

enterOwnNetwork([HOUSE]);

const REMOVED = 4000;

test('without a way to sign in, the page and the API are off', async (t) => {
  const server = await startServer(t, []);
  for (const path of ['/admin/', '/admin/api/config', '/admin/api/rooms']) {
    const { status, text } = await server.page(path, { headers: { Authorization: 'Bearer ' } });
    assert.deepEqual([status, text.includes('--admin-token')], [404, true]);
  }
});

test('the page has a strict policy, and the description is served', async (t) => {
  const server = await startServer(t);
  assert.equal((await server.page('/admin')).headers.location, 'admin/');
  const policy = (await server.page('/admin/')).headers['content-security-policy'];
  assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe/);
  assert.equal((await server.page('/admin/openapi.yaml')).text, fs.readFileSync(DESCRIPTION, 'utf8'));
  assert.equal((await server.page('/admin/../../etc/passwd')).status, 404);
});

test('ten failed sign-ins shut that address out, and no other', async (t) => {
  const server = await startServer(t);
  assert.deepEqual(await server.api('GET config', undefined, { token: null }), { auth: 'token' });
  await server.refuses('GET me', undefined, 401, /sign in first/, { token: null });
  const localAddress = '127.0.0.2';
  for (let i = 0; i < 10; i++) {
    const headers = { 'X-Forwarded-For': `192.0.2.${i}` };
    await server.refuses('GET me', undefined, 401, /refused/, { token: TOKEN + i, localAddress, headers });
  }
  await server.refuses('GET me', undefined, 429, /Wait a minute/, { localAddress });
  assert.deepEqual(await server.api('GET me'), { who: 'token' });
  assert.ok(!server.stderr.includes(TOKEN));
});

test("an admin's requests leave the address's connections to its players, and others do not", async (t) => {
  const server = await startServer(t, [...WITH_TOKEN, '--max-connects', '3']);
  const from = { localAddress: HOUSE };
  for (let i = 0; i < 5; i++) await server.api('GET me', undefined, from);
  assert.equal(await server.status('/room', {}, from), 101);
  for (let i = 0; i < 5; i++) await server.api('GET config', undefined, from);
  assert.equal(await server.status('/room', {}, from), 429);
});

test('the same ban twice is lifted at once', async (t) => {
  const server = await startServer(t);
  for (const ip of ['192.0.2.0/24', '::ffff:192.0.2.0/120']) await server.api('POST bans', { ip });
  await server.api('DELETE bans/0');
  assert.deepEqual(await server.api('GET bans'), []);
});

test('bad requests are refused with the reason, and change nothing', async (t) => {
  const server = await startServer(t, [...WITH_TOKEN, '--max-games', '2']);
  const { id } = await server.api('POST sessions', { name: 'one', port: 4000 });
  for (const [call, body, status, reason] of [
    ['POST sessions', '{', 400, /not JSON/],
    ['POST sessions', '['.repeat(60_000), 400, /not JSON/],
    ['POST sessions', {}, 400, /needs a name/],
    ['POST sessions', { name: 'a', gameType: 4 }, 400, /gameType takes a whole number from 0 to 3/],
    ['POST sessions', { name: 'a', password: 'x'.repeat(16) }, 400, /up to 15/],
    ['POST sessions', { name: 'a', port: 80 }, 400, /1024/],
    ['POST sessions', { name: 'a', port: 4000 }, 409, /port 4000/],
    ['POST sessions', { name: 'a', maps: ['../T-Hall'] }, 400, /no map/],
    ['POST sessions', { name: 'a', maps: ['T-Pit'], gameType: 2 }, 400, /suits/],
    ['POST sessions', { name: 'a', cvars: { sv_scoreLimit: '5x' } }, 400, /sv_scoreLimit/],
    [`PUT sessions/${id}`, { name: 'a', cvars: { r_fog: '1' } }, 400, /no variable/],
    [`POST sessions/${id}/command`, { line: 'a\nquit' }, 400, /one line/],
    [`POST sessions/${id}/maps`, { action: 'add', map: 'a b' }, 400, /no map/],
    [`POST sessions/${id}/players/3/kick`, {}, 404, /no player/],
    [`POST sessions/${id}/players/32/kick`, {}, 400, /0 to 31/],
    [`POST sessions/${id}/players/0/hug`, {}, 404, /kick, ban or move/],
    ['GET sessions/nope', undefined, 404, /no such game/],
    ['POST bans', { name: 'a' }, 400, /ip or a mac/],
    ['POST bans', { ip: '10.0.0.0/33' }, 400, /ip takes/],
    ['POST bans', { ip: '192.0.2.1', nmae: 'a' }, 400, /no member "nmae". Did you mean "name"/],
    ['POST bans', { ip: '192.0.2.7/24' }, 400, /Did you mean 192.0.2.0\/24, or 192.0.2.7 alone/],
    ['POST bans', { ip: '192.0.2.1', by: 'bob' }, 400, /the server sets a ban's "by"/],
    ['POST bans', '{"ip": "192.0.2.1", "ip": "192.0.2.2"}', 400, /two members with the same name/],
    ['POST bans?ip=192.0.2.2', { ip: '192.0.2.1' }, 400, /takes no parameters/],
    ['POST rooms/a/members/0/kick', { ban: true }, 400, /no member "ban". This request takes no members/],
    ['GET audit?limt=1', undefined, 400, /Did you mean "limit"/],
    ['GET audit?limit=501', undefined, 400, /limit takes a whole number from 1 to 500/],
    ['GET audit?find=a&find=b', undefined, 400, /given twice/],
    ['GET orders/nope', undefined, 404, /no such order/],
    ['DELETE bans/0', undefined, 404, /no such ban/],
    ['DELETE rooms/nope', undefined, 404, /no such room/],
    ['DELETE audit', undefined, 405, /takes GET/],
    ['GET nope', undefined, 404, /no such route/],
  ]) await server.refuses(call, body, status, reason);
  const headers = { 'Content-Length': 65_537 };
  assert.equal((await server.page('/admin/api/bans', { method: 'POST', headers })).status, 413);
  assert.deepEqual((await server.api('GET audit')).map((entry) => entry.action), ['create']);
  assert.deepEqual((await server.api('GET sessions')).map((game) => game.settings.name), ['one']);
  await server.api('POST sessions', { name: 'two' });
  await server.refuses('POST sessions', { name: 'three' }, 409, /--max-games/);
});

test('a game is made, changed and deleted, and its passwords are never shown', async (t) => {
  const server = await startServer(t);
  assert.ok((await server.api('GET maps')).includes('T-Flags'));
  const settings = { name: "Robert'); DROP TABLE games;--", gameType: 2, maps: ['t-flags'], port: 4000 };
  const made = await server.api('POST sessions', { ...settings, password: 'secret1' });
  const game = `sessions/${made.id}`;
  assert.deepEqual([made.status.map, made.status.maxPlayers, made.status.passworded], ['T-Flags', 16, true]);
  assert.equal(await server.status('/', {}, { port: 4000 }), 101);

  const changed = await server.api(`PUT ${game}`, { ...settings, gameType: 0, port: 4001 });
  assert.deepEqual([changed.settings.name, changed.settings.hasPassword], [settings.name, true]);
  await assert.rejects(server.status('/', {}, { port: 4000 }), /ECONNREFUSED/);
  assert.equal(await server.status('/bv2/port/4001'), 101);

  assert.equal((await server.api(`PATCH ${game}`, { maxPlayers: 4 })).status.port, 4001);
  await server.api(`POST ${game}/cvars`, { name: 'zsv_adminPass', value: 'secret2' });
  await server.api(`POST ${game}/command`, { line: 'set sv_password secret3' });
  await server.api(`POST ${game}/command`, { line: 'set sv_scoreLimit 7' });
  await server.api(`POST ${game}/maps`, { action: 'add', map: 'T-Pit' });
  const { settings: kept } = await server.api(`POST ${game}/restart`);
  assert.deepEqual([kept.cvars, kept.maps], [{ sv_scoreLimit: '7' }, ['T-Flags', 'T-Pit']]);
  await server.api(`POST ${game}/command`, { line: 'set sv_password secret4' });
  await server.api(`POST ${game}/command`, { line: 'sv_password secret5' });
  for (const path of [game, `${game}/cvars`, `${game}/log`, 'audit']) {
    assert.doesNotMatch(JSON.stringify(await server.api(`GET ${path}`)) + server.stderr, /secret/);
  }
  const cleared = await server.api(`PUT ${game}`, { ...settings, clearPassword: true });
  assert.deepEqual([cleared.settings.hasPassword, cleared.settings.hasAdminPassword], [false, true]);

  await server.api(`DELETE ${game}`);
  assert.deepEqual([await server.api('GET sessions'), await server.status(`/bv2/${made.id}`)], [[], 404]);
});

test('players are told, moved, kicked and banned', async (t) => {
  const server = await startServer(t);
  const { id } = await server.api('POST sessions', { name: 'teams', gameType: 1 });
  const game = `sessions/${id}`;
  const ann = await seatPlayer(server, id, 'Ann\xe9', { mac: '02:00:00:00:00:0a' });
  const bob = await seatPlayer(server, id, 'Bob', { localAddress: '127.0.0.2' });
  const { seq } = (await server.api(`GET ${game}/log`)).at(-1);
  await server.api(`POST ${game}/say`, { text: 'hello', player: ann.slot });
  await eventually('the line', () => ann.drain().some((message) => message.includes('hello')));
  await server.api(`POST ${game}/players/${ann.slot}/move`, { team: 1 });
  assert.deepEqual((await server.api(`GET ${game}`)).players.map((player) => player.team), [1, -1]);

  await server.api(`POST ${game}/players/${bob.slot}/ban`);
  await bob.closed();
  const [ban] = await server.api('GET bans');
  assert.deepEqual([ban.name, ban.ip, ban.mac, ban.by], ['Bob', '127.0.0.2', MAC, 'token']);
  for (const path of [`/bv2/${id}`, '/room']) {
    assert.equal(await server.status(path, {}, { localAddress: '127.0.0.2' }), 403);
  }
  await (await introduce(server, id, 'Rob', { mac: MAC.toUpperCase().replaceAll(':', '-') })).closed();
  const lines = await server.api(`GET ${game}/log?since=${seq}`);
  assert.ok(lines[0].seq === seq + 1 && lines.some((line) => line.text === 'Rob is banned'));

  await server.api(`POST ${game}/players/${ann.slot}/kick`);
  await ann.closed();
  await server.api('DELETE bans/0');
  await seatPlayer(server, id, 'Bob', { localAddress: '127.0.0.2' });
  const actions = (await server.api('GET audit')).map((entry) => entry.action);
  assert.deepEqual(actions, ['create', 'say', 'move', 'ban', 'kick', 'unban']);
});

for (const threads of ['1', '3']) {
  test(`members are listed, kicked and banned, and rooms closed, on ${threads} threads`, async (t) => {
    const server = await startServer(t, [...WITH_TOKEN, '--threads', threads]);
    const [first, second, third] = await server.gather('/a', '/a', '/a');
    const others = await server.gather('/b', '/b');
    const holder = await Holder.join(server, '/c', { localAddress: '127.0.9.9' });
    const rooms = await server.api('GET rooms');
    assert.deepEqual(rooms.map((room) => [room.name, room.members.length]), [['a', 3], ['b', 2], ['c', 1]]);
    assert.equal((await server.api(`GET rooms/${rooms[2].id}/members`))[0].remote, '127.0.9.9');

    await server.api(`POST rooms/${rooms[0].id}/members/1/kick`);
    await second.expectClose(REMOVED);
    for (const member of [first, third]) await member.expect(LEAVE, 1);
    assert.equal((await server.api(`GET rooms/${rooms[0].id}`)).members.length, 2);
    await server.api(`DELETE rooms/${rooms[0].id}`);
    assert.deepEqual([await first.closed(), await third.closed()], [REMOVED, REMOVED]);

    await server.api('POST bans', { ip: '127.0.9.0/24' });
    assert.deepEqual(await holder.next(), bytes(LEAVE, 0, '0f a0'));
    assert.equal(await server.status('/c', {}, { localAddress: '127.0.9.1' }), 403);
    assert.equal(await server.status('/c', {}, { localAddress: '127.0.10.1' }), 101);
    await expectQuiet(...others);
    await eventually('a sample', async () => (await server.api('GET stats')).at(-1)?.peers === 2);
    assert.deepEqual((await server.api('GET nodes')).map((node) => [node.rooms, node.peers]), [[1, 2]]);
    await server.expectCounters({ banned: 1, removed: 4 });
  });
}

test('a kick or a ban by id hits that member, and never the next one to have its index', async (t) => {
  const server = await startServer(t);
  const [stayer, leaver] = await server.gather('/a', '/a');
  const [{ id, members }] = await server.api('GET rooms');
  await leaver.leave();
  await stayer.expect(LEAVE, 1);
  const newcomer = await server.join('/a', { localAddress: '127.0.0.2' });
  assert.equal(newcomer.index, members[1].index);
  for (const action of ['kick', 'ban']) {
    await server.refuses(`POST rooms/${id}/members/${members[1].id}/${action}`, undefined, 404, /has left/);
  }
  assert.deepEqual([await server.api('GET bans'), await server.api('GET audit')], [[], []]);

  const present = await server.api(`GET rooms/${id}/members`);
  const ban = await server.api(`POST rooms/${id}/members/${present[1].id}/ban`);
  assert.deepEqual([ban.ip, ban.existed, await newcomer.closed()], ['127.0.0.2', false, REMOVED]);
  await server.api(`POST rooms/${id}/members/${present[0].id}/kick`);
  assert.equal(await stayer.closed(), REMOVED);
  const room = `in room ${id.slice(0, 8)}`;
  assert.deepEqual((await server.api('GET audit')).map((entry) => entry.detail),
    [`10.0.0.2 ${room} (127.0.0.2)`, `10.0.0.1 ${room} (127.0.0.1)`]);
  await server.api(`DELETE bans/${ban.id}`);
  await server.refuses(`DELETE bans/${ban.id}`, undefined, 404, /already been lifted/);
});

test('the tests above have used every route of the description that needs no second node', () => {
  assert.deepEqual([...untriedRoutes], ['GET /orders/{id}']);
});
