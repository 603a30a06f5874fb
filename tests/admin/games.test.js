// Tests that the games' routes act on the right player, change only what was asked, and refuse typos.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { ANY_PORT, BINARY, runToExit } from '../relay/helpers/relay.js';
import { eventually } from '../relay/helpers/wait.js';
import { seatPlayer } from './helpers/player.js';
import { WITH_TOKEN, newFolder, startOnSmallDisk, startServer } from './helpers/server.js';

enterOwnNetwork();

async function startGame(t, settings = {}, start = startServer) {
  const server = await start(t);
  const { id } = await server.api('POST sessions', { name: 'a', ...settings });
  const game = `sessions/${id}`;
  const view = () => server.api(`GET ${game}`);
  return { server, id, game, view, run: (line) => server.api(`POST ${game}/command`, { line }) };
}

test('an action on a player who has left is refused, and spares the newcomer in that slot', async (t) => {
  const { server, id, game, view } = await startGame(t);
  await seatPlayer(server, id, 'Ann');
  const [ann] = (await view()).players;
  // A restart makes both the slots and the game's own connection numbers start again.
  await server.api(`POST ${game}/restart`);
  const client = await seatPlayer(server, id, 'Bob');
  const [bob] = (await view()).players;
  assert.deepEqual([bob.id, bob.netId], [ann.id, ann.netId]);
  for (const [action, body] of [['kick'], ['ban'], ['move', { team: 1 }]]) {
    await server.refuses(`POST ${game}/players/${ann.connection}/${action}`, body, 404, /has left/);
  }
  await server.refuses(`POST ${game}/say`, { text: 'hi', player: ann.connection }, 404, /has left/);
  assert.deepEqual([(await view()).players[0].team, await server.api('GET bans')], [-1, []]);
  const { output } = await server.api(`POST ${game}/players/${bob.connection}/kick`);
  assert.deepEqual(output, ['Bob is kicked']);
  await client.closed();
  const audit = (await server.api('GET audit')).map((entry) => entry.action);
  assert.deepEqual(audit, ['create', 'restart', 'kick']);
});

test('on a full disk a kick, a ban, a command and a restart take effect, and say what is lost', async (t) => {
  const { server, id, game, run } = await startGame(t, {}, startOnSmallDisk);
  const from = { localAddress: '127.0.0.2' };
  const ann = await seatPlayer(server, id, 'Ann', { mac: '02:00:00:00:00:0a' });
  const bob = await seatPlayer(server, id, 'Bob', from);
  server.fillDisk();

  assert.match((await server.api(`POST ${game}/players/${ann.slot}/kick`)).warning, /audit entry.*is full/);
  assert.match((await server.api(`POST ${game}/players/${bob.slot}/ban`)).warning, /1 ban.*is full/);
  await Promise.all([ann.closed(), bob.closed()]);
  assert.equal(await server.status(`/bv2/${id}`, {}, from), 403);
  assert.match((await run('set sv_scoreLimit 77')).warning, /1 changed game/);
  const { warning, settings } = await server.api(`POST ${game}/restart`);
  assert.deepEqual([/1 changed game/.test(warning), settings.cvars], [true, { sv_scoreLimit: '77' }]);

  server.freeDisk();
  await eventually('the variable to be stored', () =>
    fs.readFileSync(`${server.disk}/relan.db`).includes('"sv_scoreLimit":"77"'));
});

test('an edit changes only what it names', async (t) => {
  const first = { password: 'x', maps: ['T-Pit', 'T-Hall'], cvars: { sv_winLimit: '2', sv_maxPing: '9' } };
  const { server, game, view, run } = await startGame(t, { ...first, voteOn: ['kick'], private: true });
  for (const line of ['set sv_scoreLimit 7', 'banip 192.0.2.1', 'quit', 'dedicate T-Hall']) await run(line);
  const before = (await view()).settings;
  const edit = { maxPlayers: 4, cvars: { SV_WINLIMIT: '3', sv_maxPing: null } };
  const { settings, status } = await server.api(`PATCH ${game}`, edit);
  assert.deepEqual(settings, { ...before, maxPlayers: 4, cvars: { sv_scoreLimit: '7', sv_winLimit: '3' } });
  assert.deepEqual([status.map, (await run('banlist')).output], ['T-Hall', ['0 MANUAL-BAN 192.0.2.1']]);
  await server.api(`PATCH ${game}`, { maxPlayers: 4 });
  assert.equal((await server.api('GET audit')).filter((entry) => entry.action === 'update').length, 1);
  assert.deepEqual((await server.api(`PUT ${game}`, settings)).settings, settings);
});

test('every game route refuses what it does not know, and names the nearest', async (t) => {
  const { server, game, view } = await startGame(t, { password: 'x', maps: ['T-Hall'] });
  const before = (await view()).settings;
  const name = 'b';
  for (const [call, body, reason] of [
    ['POST sessions', { name, passwd: 'x' }, /Did you mean "password"/],
    ['POST sessions', before, /hasPassword is true/],
    ['POST sessions', { name, cvars: { sv_passwd: 'x' } }, /Did you mean sv_password/],
    ['POST sessions', { name, cvars: { sv_password: null } }, /needs a value/],
    ['POST sessions', { name, cvars: { sv_winLimit: '1', sv_winlimit: '2' } }, /twice/],
    ['POST sessions', { name, maxPlayers: 8, cvars: { sv_maxPlayer: '4' } }, /set by "maxPlayers"/],
    ['POST sessions', { name, private: true, cvars: { sv_gamePublic: 'true' } }, /set by "private"/],
    ['POST sessions', { name, cvars: { sv_port: '4000' } }, /set by "port"/],
    ['POST sessions', { name, voteOn: ['changmap'] }, /Did you mean changemap/],
    ['POST sessions', { name, maps: ['T-Hal'] }, /Did you mean T-Hall/],
    [`PUT ${game}`, { name, privat: true }, /Did you mean "private"/],
    [`PUT ${game}`, { name, password: 'y', clearPassword: true }, /both set and removed/],
    [`PATCH ${game}`, { cvars: { sv_maxPlayer: '4' } }, /set by "maxPlayers"/],
    [`PATCH ${game}`, { cvars: { sv_password: null } }, /set by "password"/],
    [`PATCH ${game}`, { cvars: { sv_winLimt: null } }, /Did you mean sv_winLimit/],
    [`POST ${game}/restart`, { map: 'T-Pit' }, /no member "map"/],
    [`POST ${game}/command`, { line: 'quit', lines: 'a' }, /Did you mean "line"/],
    [`POST ${game}/say`, { text: 'a secret', playr: 1 }, /Did you mean "player"/],
    [`POST ${game}/say`, { text: 'x'.repeat(119) }, /1 to 118 bytes/],
    [`POST ${game}/cvars`, { name: 'sv_password', valeu: 'y' }, /Did you mean "value"/],
    [`POST ${game}/cvars`, { name: 'sv_password' }, /needs a value/],
    [`POST ${game}/cvars`, { name: 'sv_port', value: '4000' }, /cannot change/],
    [`POST ${game}/maps`, { action: 'nxt' }, /Did you mean next/],
    [`POST ${game}/maps`, { action: 'next', map: 'T-Pit' }, /takes no map/],
    [`POST ${game}/maps`, { action: 'remove', map: 'T-Hall' }, /current map/],
    [`POST ${game}/players/0/ban`, { minutes: 5 }, /no member "minutes"/],
    [`POST ${game}/players/0/move`, { taem: 1 }, /Did you mean "team"/],
    [`GET ${game}/log?sinse=1`, undefined, /Did you mean "since"/],
  ]) await server.refuses(call, body, 400, reason);
  assert.deepEqual((await server.api('GET sessions')).map((one) => one.settings), [before]);
  const cvars = { sv_maxPlayer: '4', sv_joinMessage: '"hi"' };
  const { settings } = await server.api('POST sessions', { name, cvars });
  assert.deepEqual([settings.maxPlayers, settings.cvars], [4, { sv_joinMessage: '"hi"' }]);
});

test('the console answers, and says when it has refused', async (t) => {
  const { run, view } = await startGame(t, { password: 'x' });
  for (const [line, reply, refused] of [
    ['set sv_scoreLimit 7', /sv_scoreLimit is now 7/],
    ['set sv_password', /takes a value/, true],
    ['banip 2001:DB8:0::1', /^2001:db8::1 is banned/],
    ['banip 192.0.2.0/24', /takes one address/, true],
    ['quit', /stopped/],
  ]) {
    const answer = await run(line);
    assert.match(answer.output.join(), reply);
    assert.equal(answer.refused, refused);
  }
  assert.ok((await view()).settings.hasPassword);
});

test('the Pro rules that a projectile turns on are not stored as a setting', async (t) => {
  const { server, id, game, view, run } = await startGame(t, { cvars: { sv_spawnImmunityTime: '0' } });
  await seatPlayer(server, id, 'Ann');
  // A player who dies drops items, which are projectiles.
  for (const line of ['moveid 0 0', 'forceplayerspawn 0 2.5 2.5', 'nukeid 0']) await run(line);
  await eventually('the Pro rules', async () =>
    (await server.api(`GET ${game}/cvars`)).find((one) => one.name === 'sv_serverType').value === '1');
  assert.equal((await view()).settings.cvars.sv_serverType, undefined);
  await run('set sv_serverType 1');
  assert.equal((await view()).settings.cvars.sv_serverType, '1');
});

test('a typo in a script, in --command or in --first-game opens no game', async (t) => {
  const folder = newFolder();
  const script = (name, text) => {
    fs.writeFileSync(`${folder}/${name}.cfg`, text);
    return ['--babo', `${folder}/${name}.cfg`];
  };
  const stock = script('stock', 'set sv_password ""\nset sv_enableKnifes true\ndedicate CTF-Crazy\n');
  const typo = script('typo', '// Friends only\nset sv_passwd secret\n');
  const server = await startServer(t, [...WITH_TOKEN, ...stock, ...typo]);
  assert.deepEqual((await server.api('GET sessions')).map((game) => game.id), ['stock']);
  await server.logged(/stock: line 2 is refused: .* Did you mean sv_enableKnives/);
  await server.logged(/typo: line 2 is refused: .* Did you mean sv_password\?\n.*typo: not started/);
  assert.doesNotMatch(server.stderr, /secret/);
  for (const [args, reason] of [
    [[...stock, '--command', 'set sv_maxPlayer 40'], /--command is refused: sv_maxPlayer takes/],
    [['--first-game', '{"name": "a", "passwd": "x"}'], /Did you mean "password"/],
    [[...stock, ...typo, '--port', '65535'], /beyond 65535/],
  ]) {
    const { status, stderr } = await runToExit([ANY_PORT, ...args]);
    assert.notEqual(status, 0);
    assert.match(stderr, reason);
  }
});

test('with several games, a kick by slot on standard input has to name its game', async (t) => {
  const folder = newFolder();
  const scripts = ['a', 'b'].flatMap((name) => {
    fs.writeFileSync(`${folder}/${name}.cfg`, '');
    return ['--babo', `${folder}/${name}.cfg`];
  });
  const command = ['sh', '-c', 'exec "$@" <<END\nkickid 0\n@b kickid 0\nEND', 'sh', BINARY, 'serve'];
  const server = await startServer(t, [...WITH_TOKEN, ...scripts, '--port', '0'], { command });
  await server.logged(/babo b: no player has that id/);
  assert.doesNotMatch(server.stderr, /babo a: no player/);
  assert.match(server.stderr, /Start the line with @ID/);
});

test('stored settings that new input may not have still open, and can be edited', async (t) => {
  const folder = newFolder();
  const cvars = { sv_maxPlayer: '4', sv_joinMessage: '"hi"' };
  const settings = { name: 'Old', maxPlayers: 8, cvars, voteOn: ['fly'], hasPassword: true, extra: 1 };
  const games = [{ id: 'old', settings }, { id: 'fog', settings: { name: 'Fog', cvars: { r_fog: '1' } } }];
  fs.writeFileSync(`${folder}/sessions.json`, JSON.stringify(games));
  const server = await startServer(t, [...WITH_TOKEN, '--data', folder]);
  const { settings: old } = await server.api('PATCH sessions/old', { name: 'Older' });
  assert.deepEqual([old.maxPlayers, old.cvars, old.voteOn], [4, { sv_joinMessage: 'hi' }, ['fly']]);
  assert.equal((await server.api('PATCH sessions/fog', { cvars: { r_fog: null } })).status.name, 'Fog');
});

test('the audit log keeps no password from a mistyped command', async (t) => {
  const { server, run } = await startGame(t);
  for (const [line, detail] of [
    ['set sv_pasword hunter2', 'set sv_pasword ***'],
    ['SET  sv_password hunter2', 'set sv_password ***'],
    ['set sv_password=hunter2', 'set ***'],
    ['set sv_password\thunter2 x', 'set sv_password ***'],
    ['ste sv_password hunter2', 'ste'],
    ['sv_pasword=hunter2', 'sv_pasword'],
    ['set sv_scoreLimit 7', 'set sv_scoreLimit 7'],
    ['sayall pass the flag', 'sayall pass the flag'],
  ]) {
    await run(line);
    assert.equal((await server.api('GET audit?limit=1'))[0].detail, detail);
  }
});
