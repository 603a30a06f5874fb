// The ways in which one address tries to use up a shared resource. attacker.js runs them. Each names the drop
// counter that must go up, which shows that the attack has reached the resource's limit.
import { randomBytes } from 'node:crypto';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

import { introduce } from '../admin/helpers/player.js';
import { DATA, KIB, MIB, bytes, range } from '../relay/helpers/bytes.js';
import { Holder, NEW_SEAT } from '../relay/helpers/holder.js';
import { joinKeyed, joinWithUdp, keyedRoom } from '../relay/helpers/keyed.js';
import { frame, upgradeRequest } from '../relay/helpers/raw.js';

// A room in which the attacker meets honest members.
export const OPEN_ROOM = '/open';

const PINGS = Buffer.alloc(6 * 4096, frame(0x89));
const NO_CLEANUP = { after() {} };
const newRoom = () => `/${randomBytes(8).toString('hex')}`;

// Runs `count` copies of `step` again and again, until the process is killed. Refusals are expected.
function keepOn(count, step, pause = 0) {
  return Promise.all(range(count).map(async (copy) => {
    for (;;) await step(copy).then(() => (pause ? sleep(pause) : nextTurn()), () => sleep(pause + 5));
  }));
}

// A member that discards what it receives.
async function rawMember({ raw }, room) {
  const client = await raw();
  await client.upgrade(room);
  client.socket.removeAllListeners('data').resume();
  return client;
}

const write = ({ socket }, data) =>
  new Promise((resolve, reject) => socket.write(data, (error) => (error ? reject(error) : resolve())));

async function flood(client, data) {
  for (;;) await write(client, data).then(nextTurn);
}

// A whole message of `size` bytes, masked with zeros.
function largeFrame(size) {
  const head = bytes('82 ff', Buffer.alloc(12));
  head.writeUInt32BE(size, 6);
  return bytes(head, DATA, Buffer.alloc(size - 1));
}

async function oneByOne(count, make) {
  const made = [];
  while (made.length < count) made.push(await make());
  return made;
}

// Fills 14 rooms, and has `senders` members of each send `data` without end.
function floodFullRooms(target, senders, data) {
  return keepOn(14, async () => {
    const room = newRoom();
    const members = await oneByOne(32, () => rawMember(target, room));
    await Promise.any(members.slice(0, senders).map((member) => flood(member, data)));
  });
}

async function request({ raw }, text) {
  const client = await raw();
  client.write(text);
  await client.rest().finally(() => client.destroy());
}

export const ATTACKS = {
  seats: {
    counter: 'address_share',
    run: ({ relay }) => keepOn(20, (copy) => Holder.join(relay, `/seats-${copy}`, { hold: 300 })),
  },
  // Resumes are exempt from the limit on connections. These dials outlast their ticket.
  holds: {
    counter: 'address_share',
    run: ({ relay }) => keepOn(8, async () => {
      const holder = await Holder.join(relay, newRoom(), { hold: 300 });
      const dials = await Promise.all(range(8).map(() => holder.dial()));
      await holder.link.leave();
      for (const dial of dials) holder.sayResume(dial, { flags: NEW_SEAT });
      await Promise.all(dials.map((dial) => dial.next().finally(() => dial.destroy())));
    }),
  },
  rooms: { counter: 'address_share', run: ({ relay }) => keepOn(8, () => relay.join(newRoom())) },
  'room-seats': { counter: 'room_full', run: (target) => keepOn(2, () => rawMember(target, OPEN_ROOM), 50) },
  handshakes: {
    counter: 'too_many_handshakes',
    run: (target) => keepOn(400, () => request(target, 'GET /')),
  },
  'tls-handshakes': {
    counter: 'address_slowed',
    needsTls: true,
    run: (target) => keepOn(32, async () => (await target.raw()).destroy()),
  },
  proofs: {
    counter: 'too_many_connects',
    run: ({ relay }) => keepOn(32, async () => (await joinKeyed(relay, keyedRoom())).destroy()),
  },
  pages: {
    counter: 'address_slowed',
    run: (target) => keepOn(32, (copy) =>
      request(target, `GET ${copy % 2 ? '/metrics' : '/play/arena.wasm'} HTTP/1.1\r\nHost: x\r\n\r\n`)),
  },
  'sign-ins': {
    counter: 'too_many_connects',
    run: (target) => keepOn(100, () =>
      request(target, 'GET /admin/api/me HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer x\r\n\r\n')),
  },
  'refused-input': {
    counter: 'address_slowed',
    run: (target) => keepOn(16, async () => {
      const client = await target.raw();
      client.write(upgradeRequest('/admin'));
      await flood(client, Buffer.alloc(64 * KIB));
    }),
  },
  queues: {
    counter: 'sender_slowed',
    run: (target) => keepOn(14, async () => {
      const room = newRoom();
      const away = await oneByOne(30, () => Holder.join(target.relay, room, { hold: 300 }));
      for (const holder of away) holder.cut();
      await flood(await rawMember(target, room), largeFrame(16 * KIB));
    }),
  },
  'unfinished-messages': {
    counter: 'over_share',
    run: (target) => keepOn(20, async (copy) =>
      write(await rawMember(target, `/unfinished-${copy}`), largeFrame(MIB).subarray(0, -1))),
  },
  victims: {
    counter: 'sender_slowed',
    run: (target) => keepOn(4, async () => flood(await rawMember(target, OPEN_ROOM), largeFrame(MIB))),
  },
  'small-messages': {
    counter: 'sender_slowed',
    run: (target) => floodFullRooms(target, 32, Buffer.alloc(7 * 4096, frame(0x82, DATA))),
  },
  'large-messages': { counter: 'sender_slowed', run: (target) => floodFullRooms(target, 1, largeFrame(MIB)) },
  pings: { counter: 'sender_slowed', run: (target) => floodFullRooms(target, 32, PINGS) },
  'udp-junk': {
    counter: 'malformed_packet',
    async run({ relay, from }) {
      const { udp } = await joinWithUdp(NO_CLEANUP, relay, keyedRoom(), { from });
      await keepOn(32, (copy) => udp.send(Buffer.alloc(1 + 37 * copy, copy % 4)));
    },
  },
  'udp-forwards': {
    counter: 'udp_rate',
    async run({ relay, from }) {
      const room = keyedRoom();
      const members = await Promise.all(range(2).map(() => joinWithUdp(NO_CLEANUP, relay, room, { from })));
      const message = Buffer.alloc(1100);
      await keepOn(32, () => members[0].udp.forward(members[1].index, message));
    },
  },
  'game-slots': {
    counter: 'too_many_waiting',
    run: ({ relay, game }) => keepOn(80, () => introduce(relay, game, 'x'), 500),
  },
  'game-input': {
    counter: 'address_slowed',
    run: (target) => keepOn(100, async (copy) => {
      const client = await rawMember(target, copy % 2 ? '/master' : `/bv2/${target.game}`);
      await flood(client, PINGS);
    }),
  },
};
