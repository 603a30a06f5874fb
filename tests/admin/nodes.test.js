// Tests how HAProxy finds the node of a room or a game.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { test } from 'node:test';

import { DATA } from '../relay/helpers/bytes.js';
import { Holder } from '../relay/helpers/holder.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { eventually } from '../relay/helpers/wait.js';
import { Front, NODES, startNode, startRedis } from './helpers/cluster.js';
import { TOKEN, WITH_TOKEN, newFolder, startServer } from './helpers/server.js';

enterOwnNetwork(Object.values(NODES));

const AS_ADMIN = { headers: { Authorization: `Bearer ${TOKEN}` } };
const NEW_GAME = { ...AS_ADMIN, method: 'POST', body: '{"name": "Friday"}' };

const names = (prefix, count) => Array.from({ length: count }, (_, i) => `/${prefix}-${i}`);
const memberCount = (client) => client.welcome[2];

// Returns a member whose seat is held for the whole test.
async function seat(relay, path) {
  const holder = await Holder.join(relay, path, { hold: 300 });
  holder.fallSilent();
  return holder;
}

test('rooms stay whole across a restart of HAProxy, with nodes added and draining', async (t) => {
  const sign = (path) =>
    `${path}-${createHmac('sha256', 'secret').update(path.slice(1)).digest('hex').slice(0, 20)}`;
  const flags = ['--token', 'secret', '--threads', '2'];
  const [, b] = await Promise.all([...'abcd'].map((name) => startNode(t, name, newFolder(), flags)));
  const front = new Front(t);
  await front.use(['a', 'b']);
  const paths = names('room', 24).map(sign);
  const holders = await Promise.all(paths.map((path) => seat(front, path)));
  assert.ok((await b.metrics()).rooms > 0);
  b.signal('SIGTERM');
  await b.logged(/draining/);

  await front.stop();
  await front.use(['a', 'b', 'c', 'd']);
  await Promise.all(paths.map(async (path, i) => {
    // With a token, the path before the room's name does not count.
    const late = await front.join(`/prefix${path}`);
    assert.equal(memberCount(late), 2, `${path} is split`);
    await holders[i].resume();
    holders[i].send(DATA, 'aa');
    await eventually('the message', async () => (await late.next()).at(-1) === 0xaa);
  }));
  // Until its first health check, the new HAProxy may place a room on the draining node, and then move it.
  await front.sees('b', 'NOLB');
  await Promise.all(names('new', 12).map(sign).map(async (path) => {
    const members = await Promise.all([front.join(path), front.join(path), front.join(path)]);
    assert.deepEqual(members.map(memberCount).sort(), [1, 2, 3]);
  }));
});

test('the members of a closed room cannot come back on another node', async (t) => {
  const [, b] = await Promise.all([...'ab'].map((name) => startNode(t, name)));
  const holders = await Promise.all(names('room', 8).map((path) => seat(b, path)));
  const front = new Front(t);
  await front.use(['a', 'b']);
  await front.sees('b', 'UP');
  for (const room of await b.api('GET rooms')) await b.api(`DELETE rooms/${room.id}`);
  for (const holder of holders) await assert.rejects(Object.assign(holder, { relay: front }).dial(), /403/);
});

test('a room is not created twice while its node is silent, and the newer of two rooms counts', async (t) => {
  const [a, b] = await Promise.all([...'ab'].map((name) => startNode(t, name)));
  const paths = names('room', 8);
  for (const path of paths) await seat(b, path);
  await Promise.all([[a, b, '/on-b'], [b, a, '/on-a']].map(async ([older, newer, path]) => {
    await seat(older, path);
    // HAProxy asks one node after the other, so the ages must differ by more than the time between.
    const age = async () => Number((await older.page(`/healthz${path}`)).text);
    await eventually('the room to age', async () => (await age()) > 2000);
    await seat(newer, path);
    await seat(newer, path);
  }));
  const front = new Front(t);
  await front.use(['a', 'b']);
  await front.sees('b', 'UP');
  for (const path of ['/on-a', '/on-b']) assert.equal(memberCount(await front.join(path)), 3);

  // Without health checks, the silent node is never marked down, however slowly this test runs.
  await front.command('disable health nodes/b');
  b.signal('SIGSTOP');
  const joins = Promise.all(paths.map((path) => front.join(path)));
  // This join succeeds only after a lookup on the silent node has timed out.
  await front.join('/on-a').finally(() => b.signal('SIGCONT'));
  assert.deepEqual((await joins).map(memberCount), paths.map(() => 2));
});

test('only the load balancer may look up a room', async (t) => {
  const node = await startNode(t, 'a');
  const alone = await startServer(t);
  const front = new Front(t);
  await front.use(['a']);
  for (const server of [node, alone]) await server.join('/room');
  assert.match((await node.page('/healthz/room')).text, /^\d+\n$/);
  assert.equal((await node.page('/healthz/other')).status, 404);
  const forwarded = { headers: { 'X-Forwarded-For': '198.51.100.7' } };
  assert.equal((await node.page('/healthz/room', forwarded)).status, 403);
  assert.equal((await alone.page('/healthz/room')).status, 403);
  assert.equal((await front.page('/healthz/room')).status, 404);
  assert.equal((await front.page('/healthz')).status, 200);
});

test('no room is created while a node refuses to say whether it has the room', async (t) => {
  const distrustful = await startServer(t, WITH_TOKEN, { listen: [`${NODES.b}:9000`] });
  const a = await startNode(t, 'a');
  const paths = names('room', 8);
  for (const path of paths) await distrustful.join(path);
  const front = new Front(t);
  await front.use(['a', 'b']);
  await front.sees('b', 'UP');
  await Promise.all(paths.map((path) => assert.rejects(front.join(path), /503/)));
  assert.deepEqual(await a.api('GET rooms'), []);
});

test('no game is created where it would be stranded, and each node has its own admin page', async (t) => {
  const data = newFolder();
  const a = await startNode(t, 'a', data);
  const b = await startNode(t, 'b');
  const front = new Front(t);
  await front.use(['a', 'b']);
  const get = async (path) => JSON.parse((await front.page(path, AS_ADMIN)).text);
  const expectRefused = async (path) => {
    const answer = await front.page(path, NEW_GAME);
    assert.equal(answer.status, 503, path);
    assert.match(JSON.parse(answer.text).error, /only on the first node/);
  };
  const game = JSON.parse((await front.page('/admin/api/sessions', NEW_GAME)).text);

  a.signal('SIGKILL');
  await front.sees('a', 'DOWN');
  await expectRefused('/admin/api/sessions');
  await expectRefused('/admin/api/sessions/?x');
  assert.match((await get('/admin/node/a/api/audit')).error, /that node is down/);
  const ban = { ...NEW_GAME, body: '{"ip": "198.51.100.7"}' };
  assert.equal((await front.page('/admin/api/bans', ban)).status, 201);
  assert.deepEqual(await b.api('GET sessions'), []);

  await startNode(t, 'a', data);
  await front.sees('a', 'UP');
  assert.deepEqual((await get('/admin/api/sessions')).map(({ id }) => id), [game.id]);
  await expectRefused('/admin/node/b/api/sessions');
  assert.match(JSON.stringify(await get('/admin/node/b/api/audit')), /198\.51\.100\.7/);
  assert.equal((await front.page('/admin/node/b')).headers.location, '/admin/node/b/');
  assert.match((await front.page('/admin/node/b/')).headers['content-type'], /text\/html/);
  assert.match((await get('/admin/node/z/api/audit')).error, /no server line/);

  // A game that is on another node all the same, such as one from a script, can be played and managed.
  const other = await b.api('POST sessions', { name: 'Other' });
  for (const { id } of [game, other]) await (await front.connect(`/bv2/${id}`)).next();
  const removal = { ...AS_ADMIN, method: 'DELETE' };
  assert.equal((await front.page(`/admin/node/b/api/sessions/${other.id}`, removal)).status, 204);
});

test('nodes with one machine name and one port get different names', async (t) => {
  await startRedis(t);
  const flags = [...WITH_TOKEN, '--redis', 'redis://:p%40ss@127.0.0.1/1'];
  const [a] = await Promise.all([...'ab'].map((name) =>
    startServer(t, flags, { listen: [`${NODES[name]}:9000`] })));
  const nodes = () => a.api('GET nodes', undefined, { localAddress: '127.0.0.1' });
  await eventually('both nodes on one page', async () => (await nodes()).length === 2);
});
