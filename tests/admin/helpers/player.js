// A minimal Babo Violent client: just enough to appear in the player list.
import { bytes } from '../../relay/helpers/bytes.js';
import { eventually } from '../../relay/helpers/wait.js';

export const MAC = '02:00:5e:10:00:01';

function padded(text, size) {
  return Buffer.concat([Buffer.from(text, 'latin1')], size);
}

export async function introduce(server, game, name, { mac = MAC, ...options } = {}) {
  const client = await server.connect(`/bv2/${game}`, options);
  const slot = (await client.next())[4];
  client.send('c9 00 00 00', slot, padded('', 16), padded(name, 85), padded(mac, 20));
  client.send('04 00 00 00', slot, padded('', 16));
  // Answers pings, or the server would drop the player.
  client.socket.on('message', (data) => data[0] === 106 && client.send(bytes('01 00 00 00', slot)));
  return Object.assign(client, { slot });
}

export async function seatPlayer(server, game, name, options) {
  const client = await introduce(server, game, name, options);
  await eventually(`${name} to be listed`, async () =>
    (await server.api(`GET sessions/${game}`)).players.some((player) => player.name === name));
  return client;
}
