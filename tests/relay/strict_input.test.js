// Tests that every command refuses a misspelled or empty variable or option, and takes --option=value.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { enterOwnNetwork } from './helpers/namespace.js';
import { ANY_PORT, BINARY, relayTest, runToExit, withRelay } from './helpers/relay.js';
import { scratchFolder } from './helpers/scratch.js';

enterOwnNetwork();

const HOME = scratchFolder();
const ROOT = new URL('../../', import.meta.url);
const NOWHERE = 'ws://127.0.0.1:9/room';

function relan(line, env) {
  return runToExit(line.split(' '), { command: [BINARY], env: { HOME, XDG_RUNTIME_DIR: HOME, ...env } });
}

async function expectRefusal(line, env, message) {
  const { status, stderr } = await relan(line, env);
  assert.match(stderr, message, line);
  assert.equal(status, 2);
  assert.doesNotMatch(stderr, /hunter2|listening/);
}

const COMMANDS = [
  'host', 'join', 'ipx', 'status', 'doctor', 'serve', 'babo serve', 'babo bots', 'babo replay',
  'blur scan', 'blur host', 'blur join', 'blur doctor', 'blur decode',
];

test('a misspelled variable opens no relay', async () => {
  for (const [name, nearest] of [
    ['RELAN_TOKN', 'RELAN_TOKEN'],
    ['relan_token', 'RELAN_TOKEN'],
    ['RELAN_ADMIN-TOKEN', 'RELAN_ADMIN_TOKEN'],
    ['RELAN_CONFIG_FILE', 'RELAN_CONFIG'],
    ['RELAN_MASTR_PORT', 'RELAN_MASTER_PORT'],
    ['OPENBV_ORIGIN', 'OPENBV_ORIGINS'],
  ]) {
    const message = new RegExp(`variable ${name}\\. The nearest known one is ${nearest}\\.`);
    await expectRefusal(`serve ${ANY_PORT}`, { [name]: 'hunter2' }, message);
  }
});

test('every command refuses a misspelled variable, and still shows its help', async () => {
  const env = { RELAN_NO_DIRCT: '1' };
  for (const command of COMMANDS) await expectRefusal(command, env, /nearest known one is RELAN_NO_DIRECT/);
  assert.equal((await relan('join --help', env)).status, 0);
});

test('a value that is out of range is refused', async () => {
  await expectRefusal(`join ${NOWHERE}`, { RELAN_NO_DIRECT: 'flase' }, /RELAN_NO_DIRECT takes true or false/);
  await expectRefusal(`serve ${ANY_PORT}`, { RELAN_MAX_PEERS: '1000' }, /RELAN_MAX_PEERS takes 1 to 255/);
  await expectRefusal(`join ${NOWHERE} --trace=2 --trace=1`, {}, /--trace takes 0 to 2/);
});

test('an empty variable does not lift a restriction', async () => {
  for (const name of ['TOKEN', 'ADMIN_TOKEN', 'CONFIG', 'ORIGINS', 'LISTEN', 'TLS_CERT', 'TRUSTED_PROXIES']) {
    await expectRefusal(`serve ${ANY_PORT}`, { [`RELAN_${name}`]: '' }, new RegExp(`RELAN_${name} is empty`));
  }
});

test('a misspelled OIDC variable stops the start', async () => {
  const env = { OIDC_ISSUER: 'https://id.example', OIDC_CLIENT_ID: 'relan', OIDC_ROEL: 'admin' };
  await expectRefusal(`serve ${ANY_PORT}`, env, /--oidc-role go together/);
});

// The variables that Kubernetes gives a pod for a service with one named port.
function serviceVariables(service, protocol) {
  const url = `${protocol}://10.96.0.7:9000`;
  const port = `PORT_9000_${protocol.toUpperCase()}`;
  return Object.entries({
    SERVICE_HOST: '10.96.0.7', SERVICE_PORT: '9000', SERVICE_PORT_GAME_TRAFFIC: '9000', PORT: url,
    [port]: url, [`${port}_PROTO`]: protocol, [`${port}_PORT`]: '9000', [`${port}_ADDR`]: '10.96.0.7',
  }).map(([name, value]) => [`${service}_${name}`, value]);
}

test("Kubernetes' variables, and other programs', do not disturb a server", (t) => {
  const env = Object.fromEntries([
    ...serviceVariables('RELAN', 'udp'),
    ...['RELAN_MASTER', 'RELAN_EU_WEST', 'OPENBV', 'OPENBV_MASTER']
      .flatMap((service) => serviceVariables(service, 'tcp')),
    ['RELAN_URL', NOWHERE], ['RELAN_NO_DIRECT', '1'], ['relan_folder', '/'], ['OIDC_CLIENT_SECRET', 'x'],
  ]);
  return withRelay(t, [ANY_PORT], (relay) => relay.gather('/room'), { env });
});

test('a command accepts each variable that the source reads or the guides describe', async () => {
  const read = (file) => fs.readFileSync(new URL(file, ROOT), 'utf8');
  const sourcesIn = (folder) => fs.readdirSync(new URL(folder, ROOT), { withFileTypes: true })
    .flatMap((one) => (one.isDirectory() ? sourcesIn(`${folder}${one.name}/`) : [folder + one.name]));
  const source = sourcesIn('src/').filter((file) => /\.(h|cpp)$/.test(file)).map(read).join('');
  const switches = read('docs/porters/porting.md').match(/^## Switches$[^]*?^## /m)[0];
  const options = (await relan('serve --help')).stderr.match(/(?<=^ {2}--)[\w-]+/gm);
  const names = [
    ...source.match(/(?<=")RELAN_[A-Z_]+(?=")/g),
    ...switches.match(/RELAN_[A-Z_]+/g),
    ...options.map((option) => `RELAN_${option.toUpperCase().replaceAll('-', '_')}`),
  ];
  const { stderr } = await relan('status', Object.fromEntries(names.map((name) => [name, '1'])));
  assert.match(stderr, /you are in no room/);
});

test('a misspelled option or command is answered with the nearest one', async () => {
  await expectRefusal(`join ${NOWHERE} --no-dirct`, {}, /nearest known option is --no-direct/);
  await expectRefusal('host --tokn=hunter2', {}, /nearest known option is --token/);
  await expectRefusal('status -json', {}, /nearest known option is --json/);
  await expectRefusal('jion', {}, /nearest known command is 'join'/);
});

test('an option without its value does not swallow the next option', async () => {
  await expectRefusal(`join ${NOWHERE} --pcap --no-direct`, {}, /--pcap needs a value/);
  await expectRefusal(`join ${NOWHERE} --hold= --no-direct`, {}, /--hold needs a number, not ''/);
  await expectRefusal(`serve --token= ${ANY_PORT}`, {}, /--token is empty/);
});

// The unknown option comes last, so it is reported only if each option before it was taken.
test('every option of every command takes its value after an equals sign', async () => {
  for (const command of COMMANDS) {
    const help = (await relan(`${command} --help`)).stderr;
    const words = [...help.matchAll(/^ {2}(--[\w-]+)/gm)].map(([, option]) => `${option}=1`);
    await expectRefusal([command, ...words, '--the-end'].join(' '), {}, /unknown option '--the-end'/);
  }
});

relayTest("a flag can be turned off, and the game's arguments stay as they are", async (relay) => {
  const join = (flags) => relan(
    `join ${relay.url('/room')} --name=bob ${flags} -- echo --name= --no-dirct=1 --help`,
    { RELAN_NO_DIRECT: '1' });
  const hidden = await join('--no-direct=no --no-direct');
  assert.equal(hidden.stdout, '--name= --no-dirct=1 --help\n');
  assert.match(hidden.stderr, /your IP address is hidden/);
  const shown = await join('--no-direct=false');
  assert.equal(shown.status, 0);
  assert.doesNotMatch(shown.stderr, /your IP address is hidden/);
});

test("doctor refuses a relay's address without a room, in either form", async () => {
  await expectRefusal('doctor https://127.0.0.1:9/', {}, /no room/);
  await expectRefusal('doctor wss://127.0.0.1:9/', {}, /no room/);
});
