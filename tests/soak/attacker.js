// attacker.js ATTACK URL SOURCE GAME: runs one of attacks.js against the soak test's own server, from the
// address SOURCE, until it is killed.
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

setTimeout(() => process.exit(1), LONGEST_RUN_MS);
await ATTACKS[name].run({ relay: clientsOf(url, options), raw, from, game });
