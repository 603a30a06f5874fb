// Tests the relay's UDP port: where it listens, what it advertises, and what it forwards and drops.
import assert from 'node:assert/strict';
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';

import { bytes, pattern, range } from './helpers/bytes.js';
import { UdpClient, joinKeyed, joinWithUdp, keyedInvite, keyedRoom } from './helpers/keyed.js';
import { enterOwnNetwork } from './helpers/namespace.js';
import { startProgram } from './helpers/program.js';
import { ANY_PORT, BINARY, relayTestWith, runToExit, withRelay } from './helpers/relay.js';
import { scratchFolder } from './helpers/scratch.js';

enterOwnNetwork(['192.0.2.1', '192.0.2.2', '2001:db8::1', '2001:db8::2']);

const UNSPECIFIED = '00'.repeat(16);
const mapped = (hex) => `${'00'.repeat(10)}ffff${hex}`;

async function takeUdpPort(t, port) {
  const socket = dgram.createSocket('udp4');
  t.after(() => socket.close());
  await once(socket.bind(port, '127.0.0.1'), 'listening');
}

const offerOf = async (relay) => (await joinKeyed(relay, keyedRoom())).offer;

for (const threads of ['1', '3']) {
  test(`members learn their addresses, and reach only their own room, on ${threads} threads`, (t) =>
    withRelay(t, [ANY_PORT, '--threads', threads], async (relay) => {
      const pairs = await Promise.all(range(6).map(async () => {
        const room = keyedRoom();
        return [await joinWithUdp(t, relay, room), await joinWithUdp(t, relay, room)];
      }));
      for (const [number, [first, second]] of pairs.entries()) {
        assert.deepEqual([first.offer.ip, first.offer.port], [UNSPECIFIED, relay.port]);
        const { ip, port } = await first.udp.askAddress();
        assert.deepEqual([ip, port], [mapped('7f000001'), first.udp.port]);
        await first.udp.forward(second.index, pattern(1100 + number));
        await second.udp.expectForwarded(first.index, pattern(1100 + number));
      }
      await relay.expectCounters({});
    }));
}

for (const [listen, host, from] of [
  ['0.0.0.0:0', '192.0.2.2', '192.0.2.1'],
  ['[::]:0', '192.0.2.2', '192.0.2.1'],
  ['[::]:0', '2001:db8::2', '2001:db8::1'],
]) {
  test(`a relay on ${listen} answers and forwards from ${host}, where the member contacted it`, (t) =>
    withRelay(t, [listen], async (relay) => {
      relay.host = '127.0.0.1';
      const room = keyedRoom();
      const near = await joinWithUdp(t, relay, room);
      const far = await joinWithUdp(t, relay, room, { host, from });
      await near.udp.forward(far.index, bytes('aa'));
      await far.udp.expectForwarded(near.index, bytes('aa'));
      await far.udp.forward(near.index, bytes('bb'));
      await near.udp.expectForwarded(far.index, bytes('bb'));
    }));
}

test('bad packets get no answer, and each is counted', (t) => withRelay(t, [ANY_PORT], async (relay) => {
  const { udp } = await joinWithUdp(t, relay, keyedRoom());
  const changed = (at) => udp.bindPacket().map((byte, i) => (i === at ? byte ^ 1 : byte));
  for (const packet of [bytes(), pattern(60_000), changed(1), changed(30)]) await udp.send(packet);
  await udp.forward(9, bytes('aa'));
  await udp.askAddress();
  const twice = udp.bindPacket();
  await udp.send(twice);
  await udp.next();
  await udp.send(twice);
  await udp.askAddress();
  await relay.expectCounters({
    udp_malformed_packet: 2, udp_unknown_sender: 1, udp_forged: 1, udp_replayed: 1, udp_no_such_member: 1,
  });
}));

test('--max-rate limits one member, and not the others', (t) =>
  withRelay(t, [ANY_PORT, '--max-rate', '5120'], async (relay) => {
    const room = keyedRoom();
    const [loud, quiet] = [await joinWithUdp(t, relay, room), await joinWithUdp(t, relay, room)];
    const listener = await joinWithUdp(t, relay, room);
    // While the relay is stopped, the packets collect, so that the relay handles them together.
    relay.signal('SIGSTOP');
    for (let i = 0; i < 100; i++) await loud.udp.forward(listener.index, bytes('aa'));
    relay.signal('SIGCONT');
    await quiet.udp.askAddress();
    assert.ok((await relay.counters()).udp_rate > 50);
  }));

test('an overflow of the receive buffer is counted', (t) => withRelay(t, [ANY_PORT], async (relay) => {
  const udp = await UdpClient.open(t, await joinKeyed(relay, keyedRoom()));
  relay.signal('SIGSTOP');
  for (let i = 0; i < 300; i++) await udp.send(pattern(60_000));
  relay.signal('SIGCONT');
  assert.ok((await relay.counters()).udp_datagram_overflow > 100);
}));

relayTestWith(['--udp', 'off'], '--udp off offers no port', async (relay) => {
  assert.equal(await offerOf(relay), undefined);
  assert.doesNotMatch(relay.stderr, /UDP/);
});

test('--udp moves the port, and --udp-public changes only what is advertised', async (t) => {
  const config = `${scratchFolder()}/relan.conf`;
  fs.writeFileSync(config, 'udp = off\nudp-public = 192.0.2.1:7\n');
  await withRelay(t, [ANY_PORT, '--config', config], async (relay) => {
    const { offer } = await joinWithUdp(t, relay, keyedRoom(), { host: '192.0.2.2', port: 9100 });
    assert.deepEqual([offer.ip, offer.port], [mapped('c0000201'), 7]);
    await relay.logged(/UDP 192\.0\.2\.2:9100, advertised as 192\.0\.2\.1:7\n/);
  }, { env: { RELAN_UDP: '192.0.2.2:9100' } });
});

test('a taken port is a warning by default, and an error with --udp', async (t) => {
  await takeUdpPort(t, 9200);
  await withRelay(t, ['127.0.0.1:9200'], async (relay) => {
    await relay.logged(/warning: cannot use UDP 127\.0\.0\.1:9200: .*direct paths.*--udp ADDR:PORT\n/);
    assert.equal(await offerOf(relay), undefined);
  });
  const { status, stderr } = await runToExit([ANY_PORT, '--udp', '127.0.0.1:9200']);
  assert.equal(status, 1);
  assert.match(stderr, /cannot listen on UDP 127\.0\.0\.1:9200: .*Stop the program/);
});

test('relan joins by an invite that was made from the protocol page', (t) =>
  withRelay(t, [ANY_PORT], async (relay) => {
    const invite = keyedInvite(relay.url(''));
    await startProgram(t, [BINARY, 'join', invite, '--', 'echo', 'started']).logged(/started/, 0, 'stdout');
  }));

test('the relay inside `relan host` takes a free port if its own is taken', async (t) => {
  await takeUdpPort(t, 9400);
  const host = startProgram(t, [BINARY, 'host', '--listen', '127.0.0.1:9400', '--', 'sleep', '60']);
  const [, invite] = await host.logged(/relan join (relan:\S+)\n/);
  const game = ['sh', '-c', 'for i in $(seq 300); do "$0" status --json; sleep 0.1; done', BINARY];
  const friend = startProgram(t, [BINARY, 'join', invite, '--no-direct', '--', ...game]);
  await friend.logged(/"path": ?"relay_udp"/, 0, 'stdout');
});

test('port 0 picks a port that is free for UDP too', async (t) => {
  const setting = '/proc/sys/net/ipv4/ip_local_port_range'; // of this test's own network namespace
  const before = fs.readFileSync(setting);
  fs.writeFileSync(setting, '9300 9307');
  t.after(() => fs.writeFileSync(setting, before));
  // Linux gives a listener an odd port from the lower half of the range, so this is one of two candidates.
  await takeUdpPort(t, 9301);
  for (let i = 0; i < 8; i++) {
    await withRelay(t, [ANY_PORT], (relay) => relay.logged(new RegExp(`use UDP 127.0.0.1:${relay.port}\n`)));
  }
});

test('bad values are named', async () => {
  for (const [name, value] of [
    ['--udp', 'on'], ['--udp', '9000'], ['--udp-public', 'relay.test:9000'], ['--udp-public', '192.0.2.1'],
    ['--udp-public', '192.0.2.1:0'], ['--udp-public', '224.0.0.1:9000'],
  ]) {
    const { status, stderr } = await runToExit([ANY_PORT, name, value]);
    assert.equal(status, 2, `${name} ${value}`);
    assert.match(stderr, new RegExp(`${name} takes`));
  }
});

test('gasm-relay has no UDP port', (t) => {
  const command = [`${scratchFolder()}/gasm-relay`];
  fs.symlinkSync(BINARY, command[0]);
  const hasNoPort = async (relay) => assert.equal(await offerOf(relay), undefined);
  return withRelay(t, [ANY_PORT], hasNoPort, { command });
});
