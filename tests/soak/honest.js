// The players of shares.js, who must notice nothing. Any refusal, lost seat or lost message throws.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';

import { introduce } from '../admin/helpers/player.js';
import { DATA, EXTENDED_DATA, WELCOME, range, u32 } from '../relay/helpers/bytes.js';
import { Holder } from '../relay/helpers/holder.js';
import { joinWithUdp, keyedRoom } from '../relay/helpers/keyed.js';
import { OPEN_ROOM } from './attacks.js';
import { clientsOf } from './clients.js';

// Twenty players share the first address. The addresses are private, so that the admin API needs no TLS.
const [HOME, VISITORS] = ['192.168.0.1', '192.168.0.2'];
const FRAME_MS = 33;
const STAMP_SIZE = 72;
const SLOW_READER_BYTES_PER_MS = 1000;

function stamp(number) {
  const message = Buffer.concat([u32(number)], STAMP_SIZE);
  message.writeDoubleBE(performance.now(), 4);
  return message;
}

export class HonestPlayers {
  // The delays of the messages since the last takeDelays(), in ms.
  #delays = { tcp: [], udp: [] };
  #isRunning = true;
  #loops = [];
  #unheard = 0;

  constructor(server, game) {
    Object.assign(this, { server, game });
    // One context for all connections, because making one would delay the players in this process.
    const secureContext = server.ca && tls.createSecureContext({ ca: server.ca });
    this.home = clientsOf(server.url(''), { secureContext, localAddress: HOME });
    this.visitors = clientsOf(server.url(''), { secureContext, localAddress: VISITORS });
  }

  async start() {
    for (const room of range(5)) await this.#playInRoom(`/honest-${room}`);
    await this.#playOverUdp();
    await this.#waitInOpenRoom();
    await this.#reconnect();
    this.#repeat(500, () => this.#visit(`/${randomBytes(8).toString('hex')}`));
    this.#repeat(2000, () => this.#visit(OPEN_ROOM));
    this.#repeat(2000, () => this.#visitGame());
    this.#repeat(2000, () => this.server.api('GET me', undefined, { localAddress: VISITORS }));
  }

  takeDelays() {
    return Object.fromEntries(Object.entries(this.#delays).map(([way, delays]) => [way, delays.splice(0)]));
  }

  async stop() {
    this.#isRunning = false;
    await Promise.all(this.#loops);
    await sleep(1000);
    assert.equal(this.#unheard, 0, 'messages were lost');
  }

  #repeat(pause, action) {
    const loop = async () => {
      for (await sleep(Math.random() * pause); this.#isRunning; await sleep(pause)) await action();
    };
    this.#loops.push(loop());
  }

  #hear(way, message) {
    this.#unheard--;
    this.#delays[way].push(performance.now() - message.readDoubleBE(message.length - STAMP_SIZE + 4));
  }

  #expectToStay(client, who) {
    client.socket.on('close', (code) => assert.ok(!this.#isRunning, `${who} was closed with ${code}`));
  }

  async #playInRoom(room) {
    const members = await Promise.all(range(4).map(() => Holder.join(this.home, room)));
    for (const member of members) {
      this.#expectToStay(member.link, `a member of ${room}`);
      member.link.socket.on('message', () => {
        for (const message of member.drain()) if (message[0] === EXTENDED_DATA) this.#hear('tcp', message);
      });
      this.#repeat(FRAME_MS, () => {
        this.#unheard += members.length - 1;
        member.send(DATA, stamp(member.sent.length));
      });
    }
  }

  async #playOverUdp() {
    const room = keyedRoom();
    const join = () => joinWithUdp({ after() {} }, this.home, room, { from: HOME });
    const [sender, receiver] = [await join(), await join()];
    for (const member of [sender, receiver]) this.#expectToStay(member, 'a member of the keyed room');
    this.#repeat(3, async () => {
      this.#unheard++;
      await sender.udp.forward(receiver.index, stamp(0));
      this.#hear('udp', await receiver.udp.next());
    });
  }

  // Two members whom the attacker can flood: one reads at 8 Mbit/s, and the link of the other is mostly down.
  async #waitInOpenRoom() {
    const slow = await this.visitors.join(OPEN_ROOM);
    this.#expectToStay(slow, 'the slow reader');
    slow.socket.on('message', (message) => {
      slow.drain();
      if (message.length < SLOW_READER_BYTES_PER_MS) return;
      slow.socket.pause();
      setTimeout(() => slow.socket.resume(), message.length / SLOW_READER_BYTES_PER_MS);
    });
    const away = await Holder.join(this.visitors, OPEN_ROOM);
    away.cut();
    this.#repeat(10_000, async () => {
      await away.resume();
      await sleep(500);
      away.drain();
      await sleep(200);
      away.cut();
    });
  }

  async #reconnect() {
    const member = await Holder.join(this.home, '/reconnecting');
    this.#repeat(1000, () => {
      member.cut();
      return member.resume();
    });
  }

  async #visit(room) {
    const client = await this.visitors.join(room);
    assert.equal(client.welcome[0], WELCOME, `a newcomer got no seat in ${room}`);
    client.destroy();
  }

  async #visitGame() {
    const client = await introduce(this.visitors, this.game, 'visitor');
    await client.ping();
    await client.leave();
  }
}
