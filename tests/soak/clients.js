// Clients for the soak tests.
import { Client } from '../relay/helpers/client.js';

// Like the connect() and join() of a Relay, which keep every client for cleanup. These keep none, so that a
// long run does not accumulate them. `defaults` are options of each connection.
export function clientsOf(base, defaults = {}) {
  return {
    async connect(path, options) {
      const client = new Client(base + path, { ...defaults, ...options });
      await client.opened();
      return client;
    },
    async join(path, options) {
      const client = await this.connect(path, options);
      return Object.assign(client, { welcome: await client.next() });
    },
  };
}
