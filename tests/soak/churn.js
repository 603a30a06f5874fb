// churn.js MINUTES: soak test of `relan serve`, run by scripts/soak. Well-behaved rooms exchange numbered
// messages while other clients join and leave, read slowly, send garbage, play Babo and call the admin API.
// No message may be lost, and the server's memory and descriptor count must not grow.
import assert from 'node:assert/strict';
import { randomBytes, randomInt } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { introduce } from '../admin/helpers/player.js';
import { WITH_TOKEN, newFolder, startServer } from '../admin/helpers/server.js';
import { DATA, EXTENDED_DATA, MIB, u32 } from '../relay/helpers/bytes.js';
import { Holder } from '../relay/helpers/holder.js';
import { Program } from '../relay/helpers/program.js';
import { RawClient, upgradeRequest } from '../relay/helpers/raw.js';
import { BINARY } from '../relay/helpers/relay.js';
import { eventually } from '../relay/helpers/wait.js';
import { clientsOf } from './clients.js';

const ROOMS = 20;

const end = performance.now() + Number(process.argv[2]) * 60_000;
const flags = ['--data', newFolder(), '--threads', '2', '--max-queue-bytes', `${2 * MIB}`];
const server = await startServer(null, [...WITH_TOKEN, ...flags]);
process.on('exit', () => server.destroy());
const game = (await server.api('POST sessions', { name: 'soak' })).id;
const done = {};

const relay = clientsOf(server.url(''));

async function repeat(name, pause, action) {
  for (done[name] ??= 0; performance.now() < end; done[name]++) {
    await action();
    await sleep(pause);
  }
}

// Two members send each other sequence numbers. The first member's link is cut and resumed about every 5 s.
async function healthyRoom(name) {
  const members = [await Holder.join(relay, name), await relay.join(name)];
  const heard = [0, 0];
  let sent = 0;
  const hear = () => members.every((member, i) => {
    for (const message of member.drain().filter(([kind]) => kind === [EXTENDED_DATA, DATA][i])) {
      if (message.length > 40) assert.equal(message.readUInt32BE(message.length - 4), heard[i]++);
    }
    return heard[i] === sent;
  });
  await repeat('rounds of healthy messages', 33, async () => {
    for (const member of members) member.send(DATA, Buffer.alloc(68), u32(sent));
    sent++;
    if (randomInt(150) > 0) return hear();
    done.cuts = (done.cuts ?? 0) + 1;
    members[0].cut();
    await members[0].resume();
  });
  await eventually(`the last messages of ${name}`, hear);
  for (const client of [members[0].link, members[1]]) await client.leave();
}

async function comeAndGo() {
  const room = randomInt(2) ? `/healthy-${randomInt(ROOMS)}` : `/${randomBytes(8).toString('hex')}`;
  const client = await relay.join(room + ['', '?relan=1', '?relan=1&hold=1'][randomInt(3)]);
  client.send(DATA, 'aa');
  await (randomInt(2) ? client.leave() : client.destroy());
}

async function readSlowly() {
  const [reader, writer] = [await relay.join('/slow'), await relay.join('/slow')];
  reader.socket.pause();
  for (let i = 0; i < 80; i++) writer.send(DATA, Buffer.alloc(100_000));
  await sleep(5000);
  for (const client of [reader, writer]) client.destroy();
}

async function sendGarbage() {
  // Uses a different source address from operate(), because failed sign-ins lock an address out.
  const client = new RawClient({ host: server.host, port: server.port, localAddress: '127.0.0.2' });
  await client.connected();
  const post = 'POST /admin/api/bans HTTP/1.1\r\nContent-Length: 900\r\nAuthorization: Bearer x\r\n\r\n';
  client.write(['', 'GET /', upgradeRequest('/garbage'), upgradeRequest(`/bv2/${game}`), post][randomInt(5)]);
  client.write(randomBytes(randomInt(10_000)));
  // One connection in 20 stays open past the handshake timeout.
  setTimeout(() => client.destroy(), randomInt(20) ? 100 : 11_000);
}

async function play() {
  const command = [BINARY, 'babo', 'bots', server.url(`/bv2/${game}`), '--count', '6'];
  const bots = new Program(command, { XDG_STATE_HOME: newFolder() });
  const idler = await introduce(relay, game, 'idler');
  await sleep(10_000);
  assert.ok(bots.isRunning, bots.stderr);
  bots.signal('SIGKILL');
  idler.destroy();
}

async function operate() {
  const other = await server.api('POST sessions', { name: 'brief', port: 4000 });
  await server.api('POST bans', { ip: '192.0.2.0/24' });
  for (const call of ['GET rooms', 'GET stats', 'DELETE bans/0', `DELETE sessions/${other.id}`]) {
    await server.api(call);
  }
}

const descriptors = () => fs.readdirSync(`/proc/${server.pid}/fd`).length;
const resident = () =>
  Number(fs.readFileSync(`/proc/${server.pid}/status`, 'utf8').match(/VmRSS:\s*(\d+)/)[1]);
const samples = [];
await eventually('the first connection to go', async () => (await server.metrics()).connections === 1);
await sleep(500);
const atRest = descriptors();
await Promise.all([
  ...Array.from({ length: ROOMS }, (_, i) => healthyRoom(`/healthy-${i}`)),
  sleep(2000).then(() => repeat('joins', 50, comeAndGo)),
  repeat('slow readers', 0, readSlowly),
  repeat('garbage', 50, sendGarbage),
  repeat('batches of bots', 500, play),
  repeat('admin rounds', 2000, operate),
  repeat('samples', 1000, () => samples.push([resident(), descriptors()])),
]);

const quarters = [0, 1].map((column) => [0, 1, 2, 3].map((quarter) => {
  const part = samples.slice((quarter * samples.length) / 4, ((quarter + 1) * samples.length) / 4);
  return part.map((sample) => sample[column]).sort((a, b) => a - b)[part.length >> 1];
}));
console.log(done, `\nMedians of each quarter: KiB ${quarters[0]}; descriptors ${quarters[1]}`);
await eventually(`${atRest} descriptors again`, () => descriptors() === atRest);
console.log(`${atRest} descriptors before and after. Dropped:`, await server.counters());
assert.ok(quarters[0][3] <= quarters[0][1] * 1.05, 'the memory has grown by more than 5%');
