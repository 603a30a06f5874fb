// Tests that a kick, a closed room and a ban hold, whatever state the member's link is in.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Holder, KEEP_SEAT, NEW_SEAT } from '../relay/helpers/holder.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { startServer } from './helpers/server.js';

const PLAYER = '192.0.2.1';
enterOwnNetwork([PLAYER]);

const STATES = {
  down: (holder) => holder.cut(),
  silent: (holder) => {
    holder.fallSilent();
    holder.link.socket.pause();
  },
};

const ACTIONS = {
  kick: (server, room) => server.api(`POST rooms/${room}/members/0/kick`),
  'closed room': (server, room) => server.api(`DELETE rooms/${room}`),
  ban: (server) => server.api('POST bans', { ip: PLAYER }),
};

for (const [state, enter] of Object.entries(STATES)) {
  for (const [action, act] of Object.entries(ACTIONS)) {
    test(`a ${action} holds for a member whose link is ${state}`, async (t) => {
      const server = await startServer(t);
      const holder = await Holder.join(server, '/room', { localAddress: PLAYER });
      const earlyDial = await holder.dial();
      enter(holder);
      if (state === 'down') await server.logged(/is away/);
      await act(server, (await server.api('GET rooms'))[0].id);
      assert.deepEqual(await server.api('GET rooms'), []);

      await assert.rejects(holder.dial(), /403/);
      holder.sayResume(earlyDial, { flags: KEEP_SEAT | NEW_SEAT });
      await earlyDial.expect('03 00 0f a0');
      assert.equal(await earlyDial.closed(), 4000);
      assert.deepEqual(await server.api('GET rooms'), []);
    });
  }
}

test('a ban reaches a client that is between its handshake and its seat', async (t) => {
  const server = await startServer(t);
  const path = `/room?relan=1&hold=9&resume=${'0'.repeat(32)}`;
  const dial = await server.connect(path, { localAddress: PLAYER });
  await ACTIONS.ban(server);
  Object.assign(new Holder(), { index: 0, received: 0 }).sayResume(dial, { flags: NEW_SEAT });
  await dial.expectClose(4000);
});
