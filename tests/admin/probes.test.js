// Tests health probes, metrics, the log and draining.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

import { expectQuiet } from '../relay/helpers/client.js';
import { Holder } from '../relay/helpers/holder.js';
import { BINARY } from '../relay/helpers/relay.js';
import { eventually, stopwatch } from '../relay/helpers/wait.js';
import { seatPlayer } from './helpers/player.js';
import { WITH_TOKEN, startServer } from './helpers/server.js';

test('the probes answer, also when the relay is full', async (t) => {
  const server = await startServer(t, ['--max-clients', '2']);
  await server.gather('/a', '/a');
  const version = execFileSync(BINARY, ['--version'], { encoding: 'utf8' }).replace('relan ', '');
  for (const [path, expected] of [['/healthz', 'ok\n'], ['/readyz', 'ready\n'], ['/version', version]]) {
    const { status, text } = await server.page(path);
    assert.deepEqual([status, text], [200, expected]);
  }
  assert.equal((await server.page('/healthz', { method: 'POST' })).status, 405);
});

test("metrics count what happens, and have no room's name", async (t) => {
  const server = await startServer(t, [...WITH_TOKEN, '--max-peers', '2', '--threads', '2']);
  await server.api('POST sessions', { name: 'a' });
  const [one, other] = await server.gather('/private-name', '/private-name');
  await (await server.connect('/private-name')).closed();
  const holder = await Holder.join(server, '/held');
  holder.cut();
  await holder.resume();
  one.send('10', Buffer.alloc(50_000));
  await other.next();
  await eventually('a frame', async () => (await server.metrics()).frame_seconds_count > 0);
  const metrics = await server.metrics();
  assert.deepEqual([metrics.rooms, metrics.peers, metrics.games, metrics.resumes_total], [2, 3, 1, 1]);
  assert.equal(metrics['drops_total{part="room",reason="room_full"}'], 1);
  for (const name of ['received_bytes_total', 'sent_bytes_total']) {
    assert.ok(metrics[name] > 50_000 && metrics[name] < 60_000, `${name} ${metrics[name]}`);
  }
  assert.ok(metrics.turn_seconds_sum > 0);
  assert.equal(metrics['turn_seconds_bucket{le="+Inf"}'], metrics.turn_seconds_count);

  other.socket.pause();
  for (let i = 0; i < 8; i++) one.send('10', Buffer.alloc(900_000));
  await one.ping();
  other.socket.resume();
  await other.take(8);
  assert.ok((await server.metrics()).queue_delay_seconds_sum > 0);
  const { text } = await server.page('/metrics');
  assert.doesNotMatch(text, /private-name|held/);
  for (const line of text.trimEnd().split('\n')) {
    assert.match(line, /^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="[^"]+",?)+\})? [\d.e+-]+)$/);
  }
});

test('each line of a JSON log is an object, whatever players are called', async (t) => {
  const server = await startServer(t, [...WITH_TOKEN, '--log-format', 'json']);
  const { id } = await server.api('POST sessions', { name: 'a' });
  await seatPlayer(server, id, '"},\\\xff');
  await (await server.join('/a')).leave();
  await server.stop();
  const lines = server.stderr.trimEnd().split('\n').map((line) => JSON.parse(line));
  assert.ok(lines.every((line) => Date.parse(line.time) > 0 && line.message));
  assert.ok(lines.some((line) => line.message.includes('"},')));
  assert.deepEqual(lines.filter((line) => line.room).map((line) => line.event), ['joined', 'left']);
});

test('SIGTERM lets matches go on, takes no new room, and ends with the last', async (t) => {
  const server = await startServer(t, [...WITH_TOKEN, '--grace', '600']);
  const { id } = await server.api('POST sessions', { name: 'a' });
  const player = await seatPlayer(server, id, 'Ann');
  const members = await server.gather('/a', '/a');
  const holder = await Holder.join(server, '/b');
  server.signal('SIGTERM');
  await server.logged(/draining/);
  assert.equal((await server.page('/readyz')).status, 503);
  assert.equal((await server.page('/healthz')).status, 200);
  assert.equal(await server.status('/new'), 503);
  await server.refuses('POST sessions', { name: 'b' }, 503, /shutting down/);
  await expectQuiet(...members);
  holder.cut();
  await holder.resume();
  for (const member of [await server.join('/a'), ...members, holder.link]) await member.leave();
  await eventually('the rooms to go', async () => (await server.metrics()).rooms === 0);
  await player.leave();
  assert.equal(await server.exited(), 0);
});

test('behind a proxy, an idle server stays for the proxy to notice', async (t) => {
  const server = await startServer(t, ['--trust-proxy', '--grace', '600']);
  const tookAtLeast = stopwatch();
  server.signal('SIGTERM');
  await server.logged(/draining/);
  assert.equal(await server.exited(), 0);
  tookAtLeast(2000);
});

test('the grace period ends by itself, or with another signal', async (t) => {
  for (const grace of ['1', '600']) {
    const server = await startServer(t, ['--grace', grace]);
    const member = await server.join('/a');
    const tookAtLeast = stopwatch();
    server.signal('SIGTERM');
    await server.logged(/draining/);
    if (grace === '600') server.signal('SIGTERM');
    await member.expectClose(1001);
    if (grace === '1') tookAtLeast(1000);
    assert.equal(await server.exited(), 0);
  }
});
