// attacker.js ATTACK URL SOURCE GAME: runs one of attacks.js against the soak test's own server, from the address
// SOURCE, until it is killed.
import os from 'node:os';

import { RawClient } from '../relay/helpers/raw.js';
import { ATTACKS } from './attacks.js';
import { clientsOf } from './clients.js';

const LONGEST_RUN_MS = 120_000;

const [name, url, from, game] = process.argv.slice(2);
const { hostname: host, port } = new URL(url);
const options = { localAddress: from, ca: process.env.SOAK_CERTIFICATE };

async function raw() {
  const client = new RawClient({ host, port: Number(port), ...options });
  await client.connected();
  return client;
}

// A real attacker has its own machine, so this one gets only the time that the server and the players leave.
os.setPriority(os.constants.priority.PRIORITY_LOW);
setTimeout(() => process.exit(1), LONGEST_RUN_MS);
await ATTACKS[name].run({ relay: clientsOf(url, options), raw, from, game });
