// Tests settings from flags, environment variables and the config file.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { ANY_PORT, runToExit } from '../relay/helpers/relay.js';
import { TOKEN, newFolder, startServer } from './helpers/server.js';

enterOwnNetwork();

function config(text) {
  const file = `${newFolder()}/relan.conf`;
  fs.writeFileSync(file, text);
  return file;
}

test('a flag counts before a variable, and that before the file', async (t) => {
  const file = config('max-peers = 3\n');
  for (const [flags, env, expected] of [
    [['--config', file], {}, 3],
    [[], { RELAN_CONFIG: file, RELAN_MAX_PEERS: '' }, 3],
    [['--config', file], { RELAN_MAX_PEERS: '4' }, 4],
    [['--max-peers', '5', '--config', file], { RELAN_MAX_PEERS: '4' }, 5],
  ]) assert.match((await startServer(t, flags, { env })).stderr, new RegExp(`max ${expected} peers`));
});

test('every option of --help is a variable and a key', async () => {
  const { stdout, stderr } = await runToExit(['--help']);
  const names = [...(stdout + stderr).matchAll(/^ {2}--([\w-]+)/gm)].map((match) => match[1]);
  assert.ok(names.length > 40);
  const file = config([...names.filter((name) => name !== 'config'), 'last'].join(' = 1\n') + ' = 1');
  assert.match((await runToExit(['--config', file])).stderr, /there is no setting 'last'/);
  const env = { RELAN_NO_IO_URING: 'maybe' };
  assert.match((await runToExit([], { env })).stderr, /RELAN_NO_IO_URING takes true or false/);
});

test('a mistake names its line, shows no secret, and stops the start', async () => {
  for (const [line, message] of [
    ['max-room = 3', /line 3 of .*relan.conf: there is no setting 'max-room'.* is max-rooms/],
    ['[relan] token = hunter2', /line 3 of .*there is no setting/],
    ['token: hunter2==', /line 3 of .* is not understood/],
    ['token = "a"hunter2', /line 3 of .*: token has text after its closing quote/],
    ['max-peers = 300', /line 3 of .*: max-peers takes 1 to 255, not 300/],
    ['max-rooms = many', /line 3 of .*: max-rooms .*'many'/],
    ['max-rooms =', /line 3 of .*has no value/],
    ['trust-proxy = perhaps', /line 3 of .*true or false/],
    ['admin-token hunter2', /line 3 of .* is not understood/],
    ['redis = http://:hunter2@host', /line 3 of .*redis:\/\//],
    ['version = 2', /line 3 of .*newer relan/],
    ['oidc-issuer = https://id.example', /--oidc-role go together/],
    ['port = 8080', /--listen :8080/],
  ]) {
    const { status, stderr } = await runToExit([ANY_PORT, '--config', config(`# relan\n\n${line}\n`)]);
    assert.equal(status, 2);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /hunter2|listening/);
  }
  assert.match((await runToExit(['--config', newFolder()])).stderr, /cannot read the config file/);
  const { stderr } = await runToExit(['--admin-tokn=hunter2']);
  assert.match(stderr, /unknown option '--admin-tokn'\. The nearest known option is --admin-token\./);
});

test('a file is taken as editors and people write it, with paths from its own folder', async (t) => {
  const text = `\uFEFF[relan]\r\nRELAN_ADMIN_TOKEN="${TOKEN}"\r\n  Max_Peers=7  # few\r\n--data = my state`;
  for (const encoding of ['utf8', 'utf16le']) {
    const file = config(Buffer.from(text, encoding));
    const server = await startServer(t, ['--config', file, '--master-port', 'none']);
    assert.match(server.stderr, /max 7 peers/);
    await server.api('GET me');
    assert.ok(fs.existsSync(file.replace('relan.conf', 'my state/relan.db')));
  }
});

test('the config file that we ship starts a server', async (t) => {
  const file = fileURLToPath(new URL('../../packaging/relan.conf', import.meta.url));
  assert.equal((await startServer(t, ['--config', file, '--data', newFolder()], { listen: [] })).port, 9000);
});

test("openbv's variables work, and count after ours", async (t) => {
  const env = {
    OPENBV_LISTEN: ':8080',
    OPENBV_DATA: newFolder(),
    OPENBV_ADMIN_TOKEN: 'theirs',
    RELAN_ADMIN_TOKEN: TOKEN,
    OPENBV_MASTER_PORT: '0',
    OPENBV_MAX_SESSIONS: '1',
    OPENBV_ORIGINS: '*.example.com',
    OPENBV_SESSION: '{"name": "first"}',
  };
  // The second start loads the game from the database.
  for (let start = 0; start < 2; start++) {
    const server = await startServer(t, [], { env, listen: [] });
    assert.equal(server.port, 8080);
    const games = await server.api('GET sessions');
    assert.deepEqual(games.map((game) => game.settings.name), ['first']);
    await server.refuses('POST sessions', { name: 'second' }, 409, /too many/);
    await assert.rejects(server.status('/', {}, { port: 10207 }), /ECONNREFUSED/);
    const from = (Origin) => server.status(`/bv2/${games[0].id}`, { Origin });
    assert.deepEqual([await from('https://play.example.com'), await from('https://example.org')], [101, 403]);
    await server.stop();
  }
});
