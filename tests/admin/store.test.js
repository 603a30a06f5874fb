// Tests the persistent state under --data.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { expectQuiet } from '../relay/helpers/client.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { ANY_PORT, BINARY, runToExit } from '../relay/helpers/relay.js';
import { eventually } from '../relay/helpers/wait.js';
import { WITH_TOKEN, newFolder, startOnSmallDisk, startServer } from './helpers/server.js';

enterOwnNetwork();

const KILLS = process.env.RELAN_SANITIZED ? 10 : 100;

const flags = (folder) => [...WITH_TOKEN, '--data', folder];
const sql = (folder, input) => execFileSync('sqlite3', [`${folder}/relan.db`], { input, encoding: 'utf8' });
const contents = (folder) =>
  fs.readdirSync(folder).map((name) => [name, fs.readFileSync(`${folder}/${name}`)]);

async function expectRefusal(folder, reason) {
  const before = contents(folder);
  const { status, stderr } = await runToExit([ANY_PORT, ...flags(folder)]);
  assert.equal(status, 1, stderr);
  assert.match(stderr, reason);
  assert.deepEqual(contents(folder), before);
}

// Returns whether the server acknowledged the request before being killed.
function acknowledged(request) {
  return request.then(() => true, (error) => {
    if (!['ECONNRESET', 'ECONNREFUSED', 'EPIPE'].includes(error.code)) throw error;
    return false;
  });
}

test(`${KILLS} kills during writes lose nothing that was acknowledged`, async (t) => {
  const folder = newFolder();
  const [bans, lifted] = [new Set(), new Set()];
  let [game, limit, number, journals] = [undefined, 0, 0, 0];
  for (let round = 0; round <= KILLS; round++) {
    const server = await startServer(t, flags(folder));
    game ??= await server.api('POST sessions', { name: 'a', cvars: { sv_scoreLimit: '0' } });
    const stored = new Map((await server.api('GET bans')).map((ban) => [ban.name, ban.id]));
    assert.deepEqual([...bans].filter((name) => !stored.has(name)), []);
    assert.deepEqual([...lifted].filter((name) => stored.has(name)), []);
    const { settings } = await server.api(`GET sessions/${game.id}`);
    assert.ok(Number(settings.cvars.sv_scoreLimit) >= limit);
    if (round === KILLS) break;

    const ban = async () => {
      const name = `ban ${++number}`;
      await server.api('POST bans', { name, ip: `10.0.${number >> 8}.${number & 255}` });
      bans.add(name);
    };
    const old = [...stored];
    const lift = async () => {
      if (old.length < 10) return ban();
      const [name, id] = old.pop();
      bans.delete(name);
      await server.api(`DELETE bans/${id}`);
      lifted.add(name);
    };
    const set = async () => {
      const value = 1000 + ++number;
      await server.api(`POST sessions/${game.id}/cvars`, { name: 'sv_scoreLimit', value: `${value}` });
      limit = value;
    };
    await ban();
    const writers = [ban, lift, set].map(async (write) => {
      for (let i = 0; i < 10_000 && (await acknowledged(write())); i++);
    });
    await sleep((round * 7) % 40);
    server.signal('SIGKILL');
    await Promise.all([server.exited(), ...writers]);
    if (fs.existsSync(`${folder}/relan.db-journal`)) journals++;
  }
  t.diagnostic(`${bans.size + lifted.size} bans were acknowledged; ${journals} kills fell inside a write`);
  const audit = sql(folder, "SELECT detail FROM audit WHERE action = 'ban'");
  assert.deepEqual([...bans, ...lifted].filter((name) => !audit.includes(`${name} (`)), []);
});

test('games come back at the start, and one that cannot stays stored', async (t) => {
  const folder = `${newFolder()}/new`;
  const first = await startServer(t, flags(folder));
  const game = await first.api('POST sessions', { name: 'Zoë', password: 'x', maps: ['T-Pit'], port: 4000 });
  await expectRefusal(folder, /another relan uses/);
  await first.stop();
  const modes = [folder, `${folder}/relan.db`].map((path) => fs.statSync(path).mode & 0o777);
  assert.deepEqual(modes, [0o700, 0o600]);

  const blocked = await startServer(t, flags(folder), { listen: ['127.0.0.1:4000'] });
  assert.match((await blocked.api('GET sessions'))[0].error, /port 4000/);
  await blocked.stop();
  const [again] = await (await startServer(t, flags(folder))).api('GET sessions');
  assert.deepEqual([again.id, again.created, again.settings], [game.id, game.created, game.settings]);
  assert.equal(again.status.map, 'T-Pit');
});

test('whatever the console has set, a game comes back', async (t) => {
  const folder = newFolder();
  const first = await startServer(t, flags(folder));
  const game = `sessions/${(await first.api('POST sessions', { name: 'a', maps: ['T-Pit'] })).id}`;
  for (const line of ['set sv_password секрет', 'set sv_gameType 2']) {
    await first.api(`POST ${game}/command`, { line });
  }
  const { settings } = await first.api(`GET ${game}`);
  await first.stop();
  const { status, ...again } = await (await startServer(t, flags(folder))).api(`GET ${game}`);
  assert.deepEqual([again.settings, status.gameType, status.passworded], [settings, 2, true]);
});

test('a restart or an edit does not replace a game that cannot be read', async (t) => {
  const folder = newFolder();
  const first = await startServer(t, flags(folder));
  const { id } = await first.api('POST sessions', { name: 'a', password: 'x' });
  await first.stop();
  sql(folder, "UPDATE games SET settings = json_set(settings, '$.port', 1)");
  const second = await startServer(t, flags(folder));
  await second.refuses(`POST sessions/${id}/restart`, undefined, 400, /port takes/);
  await second.refuses(`PATCH sessions/${id}`, { maxPlayers: 4 }, 400, /cannot be read: port takes.* PUT/);
  assert.equal(sql(folder, "SELECT json_extract(settings, '$.password') FROM games"), 'x\n');
  assert.equal((await second.api(`PUT sessions/${id}`, { name: 'b' })).status.name, 'b');
});

test('a database of version 1 opens whole', async (t) => {
  const folder = newFolder();
  sql(folder, fs.readFileSync(new URL('state-1.sql', import.meta.url)));
  const server = await startServer(t, flags(folder));
  const [{ id, status, settings }] = await server.api('GET sessions');
  assert.deepEqual([id, status.map, status.port, status.passworded], ['0a1b2c3d', 'T-Flags', 4000, true]);
  assert.deepEqual([settings.cvars, settings.voteOn], [{ sv_scoreLimit: '30' }, ['changemap']]);
  assert.equal(settings.adminUser, 'Zoë');
  assert.deepEqual((await server.api('GET bans')).map((ban) => ban.ip), ['127.0.9.0/24']);
  assert.equal(await server.status('/a', {}, { localAddress: '127.0.9.1' }), 403);
  assert.equal((await server.api('GET audit'))[0].who, 'ann');
});

test('a damaged, foreign or newer database stops the start, and is left as it is', async (t) => {
  const folder = newFolder();
  const file = `${folder}/relan.db`;
  await (await startServer(t, flags(folder))).stop();
  const good = fs.readFileSync(file);
  const scribbled = Buffer.from(good).fill(0xff, 8192, 12_288);
  for (const damaged of [good.subarray(0, 5000), scribbled, Buffer.alloc(0), 'text\n'.repeat(99)]) {
    fs.writeFileSync(file, damaged);
    await expectRefusal(folder, /relan.db is damaged: .* Put a backup in its place/);
  }
  fs.writeFileSync(file, good);
  sql(folder, 'PRAGMA user_version = 99');
  await expectRefusal(folder, /of a newer relan: its version is 99/);
  sql(folder, 'PRAGMA user_version = 1; PRAGMA application_id = 5');
  await expectRefusal(folder, /not a database of relan's/);
});

test('on a full disk a kick, a ban and a command take effect, and are stored later', async (t) => {
  const server = await startOnSmallDisk(t);
  const [kicked, closed] = await server.gather('/a', '/a');
  const others = await server.gather('/b', '/b');
  const banned = await server.join('/c', { localAddress: '127.0.0.2' });
  await server.api('POST bans', { ip: '127.0.0.3' });
  const [old] = await server.api('GET bans');
  const game = `sessions/${(await server.api('POST sessions', { name: 'a' })).id}`;
  const room = `rooms/${(await server.api('GET rooms')).find(({ name }) => name === 'a').id}`;
  server.fillDisk();
  for (const [call, body, unstored] of [
    [`POST ${room}/members/0/kick`, undefined, '1 audit entry'],
    [`DELETE ${room}`, undefined, '2 audit entries'],
    ['POST bans', { ip: '127.0.0.2' }, '1 ban, 3 audit entries'],
    [`DELETE bans/${old.id}`, undefined, '1 ban, 1 lifted ban, 4 audit entries'],
    [`POST ${game}/command`, { line: 'set sv_scoreLimit 7' }, '1 ban, 1 lifted ban, 1 changed game, 5 audit'],
    ['GET me', undefined, '1 ban'],
  ]) assert.match((await server.api(call, body)).warning, RegExp(`not stored.*: ${unstored}.*disk is full`));
  for (const member of [kicked, closed, banned]) assert.equal(await member.closed(), 4000);
  const from = (localAddress) => server.status('/d', {}, { localAddress });
  assert.deepEqual([await from('127.0.0.2'), await from('127.0.0.3')], [403, 101]);
  await server.refuses('POST sessions', { name: 'b', port: 4000 }, 507, /disk is full.* See that its disk/);
  await expectQuiet(...others);
  const audit = await server.api('GET audit');
  assert.deepEqual(audit.map((entry) => entry.action),
    ['ban', 'create', 'kick member', 'close room', 'ban', 'unban', 'command']);

  server.freeDisk();
  await eventually('the changes to be stored', async () => !(await server.api('GET me')).warning);
  const copy = newFolder();
  fs.copyFileSync(`${server.disk}/relan.db`, `${copy}/relan.db`);
  const again = await startServer(t, flags(copy));
  assert.deepEqual((await again.api('GET bans')).map((ban) => ban.ip), ['127.0.0.2']);
  assert.deepEqual((await again.api(`GET ${game}`)).settings.cvars, { sv_scoreLimit: '7' });
  assert.deepEqual(await again.api('GET audit'), audit);
  await server.api('POST sessions', { name: 'b', port: 4000 });
});

test('without --data, bans outlast a restart too', async (t) => {
  const setup = { listen: ['127.0.0.1:4001'], env: { XDG_STATE_HOME: '', HOME: newFolder() } };
  const first = await startServer(t, WITH_TOKEN, setup);
  await first.api('POST bans', { ip: '127.0.0.2' });
  await first.stop();
  const second = await startServer(t, WITH_TOKEN, setup);
  assert.equal(await second.status('/a', {}, { localAddress: '127.0.0.2' }), 403);
  await second.logged(/its data is in .*\/.local\/state\/relan\/serve-127.0.0.1-4001/);
  const other = await startServer(t, WITH_TOKEN, { ...setup, listen: ['127.0.0.1:4002'] });
  assert.deepEqual(await other.api('GET bans'), []);
});

test('--first-game applies at every start without --data, and says when --data overrides it', async (t) => {
  const setup = { listen: ['127.0.0.1:4001'], env: { XDG_STATE_HOME: newFolder() } };
  const start = (name, more = []) =>
    startServer(t, [...WITH_TOKEN, '--first-game', JSON.stringify({ name, port: 4002 }), ...more], setup);
  const namesOf = async (server) => (await server.api('GET sessions')).map((game) => game.settings.name);
  const first = await start('open');
  const [{ id, stored, editable }] = await first.api('GET sessions');
  assert.deepEqual([stored, editable], [false, true]);
  for (const [call, body] of [
    [`PATCH sessions/${id}`, { name: 'edited' }],
    [`POST sessions/${id}/command`, { line: 'banip 192.0.2.1' }],
  ]) assert.match((await first.api(call, body)).warning, /not stored.* --data/);
  assert.equal((await first.api(`POST sessions/${id}/say`, { text: 'hi' })).warning, undefined);
  assert.equal((await first.api('POST sessions', { name: 'kept' })).stored, true);
  await first.stop();
  const second = await start('closed');
  assert.deepEqual(await namesOf(second), ['closed', 'kept']);
  await second.stop();

  const data = ['--data', newFolder()];
  await (await start('open', data)).stop();
  const last = await start('closed', data);
  assert.deepEqual(await namesOf(last), ['open']);
  await last.logged(/--first-game .*is ignored/);
});

test('a default folder that is in use or read-only does not stop a server', async (t) => {
  const state = newFolder();
  const setup = { listen: ['127.0.0.1:4001'], env: { XDG_STATE_HOME: state } };
  const first = await startServer(t, WITH_TOKEN, setup);
  const within = (kind, script) =>
    ({ ...setup, command: ['unshare', kind, 'sh', '-c', `${script} && exec "$@"`, state, BINARY, 'serve'] });
  // As in a container that shares the home folder.
  const second = await startServer(t, WITH_TOKEN, within('--net', 'PATH=$PATH:/usr/sbin ip link set lo up'));
  await second.logged(/another relan uses[^]*end with this process/);
  await first.stop();

  const readOnlySetup = within('--mount', 'mount --bind -o ro "$0" "$0"');
  const readOnly = await startServer(t, WITH_TOKEN, readOnlySetup);
  await readOnly.logged(/serve-127.0.0.1-4001': Read-only file system[^]*end with this process/);
  await readOnly.api('POST sessions', { name: 'a' });
  const unmade = await startServer(t, WITH_TOKEN, { ...readOnlySetup, listen: ['127.0.0.1:4002'] });
  await unmade.logged(/serve-127.0.0.1-4002': Read-only file system/);
});

test("openbv's files are imported once, or not at all", async (t) => {
  const folder = newFolder();
  const at = '2026-01-02T03:04:05.123456789+01:00';
  const write = (name, text) => fs.writeFileSync(`${folder}/${name}`, text);
  const settings = { name: 'Old', gameType: 1, maps: ['T-Hall'], cvars: null, adminPassword: 'x' };
  write('sessions.json', JSON.stringify([{ id: '0a1b2c3d', settings }]));
  write('audit.log', `${JSON.stringify({ at, who: 'ann', action: 'create' })}\n{"at": "20`);
  write('bans.json', '[{"name": "Bob", "ip": "nowhere"}]');
  await expectRefusal(folder, /cannot import openbv's .*bans.json: entry 1: ip takes/);
  write('bans.json', JSON.stringify([{ name: 'Bob', ip: '192.0.2.1', mac: '0A-00-00-00-00-01', at }]));
  for (let start = 0; start < 2; start++) {
    const server = await startServer(t, flags(folder));
    const [{ id, status }] = await server.api('GET sessions');
    assert.deepEqual([id, status.name, status.gameType], ['0a1b2c3d', 'Old', 1]);
    const bans = (await server.api('GET bans')).map((ban) => [ban.name, ban.ip, ban.mac, ban.at]);
    assert.deepEqual(bans, [['Bob', '192.0.2.1', '0a:00:00:00:00:01', at]]);
    assert.deepEqual((await server.api('GET audit')).map((entry) => entry.action), ['create', 'import']);
    await server.stop();
  }
});
