// Runs HAProxy with the shipped configuration, and Redis. Both need a private network namespace.
import fs from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import tls from 'node:tls';
import { fileURLToPath } from 'node:url';

import { makeCertificate } from '../../relay/helpers/certificates.js';
import { Client } from '../../relay/helpers/client.js';
import { startProgram } from '../../relay/helpers/program.js';
import { PATIENCE_MS, eventually } from '../../relay/helpers/wait.js';
import { WITH_TOKEN, newFolder, startServer } from './server.js';

export const NODES = { a: '10.1.0.11', b: '10.1.0.12', c: '10.1.0.13', d: '10.1.0.14' };

const SCRIPT = fileURLToPath(new URL('../../../packaging/haproxy.lua', import.meta.url));
const SHIPPED = fs.readFileSync(new URL('../../../packaging/haproxy.cfg', import.meta.url), 'utf8');

export async function startRedis(t) {
  const flags = ['--bind', '127.0.0.1', '--save', '', '--requirepass', 'p@ss'];
  const redis = startProgram(t, ['redis-server', ...flags]);
  await redis.logged(/Ready to accept/, 0, 'stdout');
  return redis;
}

export async function startNode(t, name, data = newFolder(), more = []) {
  const flags = ['--trust-proxy', '--node', name, '--data', data, '--redis', 'redis://:p%40ss@127.0.0.1/1'];
  const listen = [`${NODES[name]}:9000`];
  let node = undefined;
  // startServer()'s hook would drain the node and wait for matches. Hooks run in order, so this runs first.
  t.after(() => {
    node?.signal('SIGINT');
    return node?.exited();
  });
  node = await startServer(t, [...WITH_TOKEN, ...flags, '--grace', '600', ...more], { listen });
  return node;
}

// The HAProxy process. A Holder can use a Front in place of a Relay.
export class Front {
  #folder = newFolder();
  #certificate = makeCertificate('front');
  // Shared, because creating a context per connection costs more than the handshake.
  #secureContext = tls.createSecureContext({ ca: this.#certificate.cert });
  #test;
  #process;

  constructor(t) {
    this.#test = t;
    fs.writeFileSync(`${this.#folder}/pem`, this.#certificate.cert + this.#certificate.key);
  }

  // Starts HAProxy, or reloads it as its systemd service does.
  async use(names) {
    const servers = names.map((name) => `    server ${name} ${NODES[name]}:9000\n`).join('');
    fs.writeFileSync(`${this.#folder}/cfg`, SHIPPED
      .replace(/^ +(user|group) .*\n/gm, '')
      .replace('/run/haproxy/admin.sock', `${this.#folder}/socket`)
      .replace('/etc/haproxy/relan.pem', `${this.#folder}/pem`)
      .replace('/etc/haproxy/haproxy.lua', SCRIPT)
      .replace(/(^ +server .*\n)+/gm, servers));
    const worker = async () => (await this.command('show info')).match(/^Pid: (\d+)/m)?.[1];
    const old = await worker();
    if (old) {
      this.#process.signal('SIGUSR2');
    } else {
      // A PID namespace ensures that the workers exit with the master process.
      const inner = ['sh', '-c', 'exec haproxy -W -f "$0"', `${this.#folder}/cfg`];
      const outer = startProgram(this.#test, ['unshare', '--pid', '--fork', '--kill-child', ...inner]);
      await outer.logged(/Loading success/);
      const master = Number(fs.readFileSync(`/proc/${outer.pid}/task/${outer.pid}/children`, 'utf8'));
      this.#process = { signal: (name) => process.kill(master, name), exited: () => outer.exited() };
    }
    await eventually('a new worker', async () => ![old, undefined].includes(await worker()));
  }

  // Ends HAProxy, and with it every connection. The next use() starts a new one.
  async stop() {
    this.#process.signal('SIGTERM');
    await this.#process.exited();
  }

  // Waits until HAProxy gives the node `status`, such as UP or DOWN.
  sees(name, status) {
    const row = new RegExp(`^\\w+,${name},(?:[^,]*,){15}([^,]*),`, 'gm');
    return eventually(`${name} to be ${status}`, async () => {
      const rows = [...(await this.command('show stat')).matchAll(row)];
      return rows.length > 0 && rows.every((match) => match[1] === status);
    });
  }

  // Makes a plain request. `options` are passed to https.request().
  async page(path, { body, ...options } = {}) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const place = { host: '127.0.0.1', path, agent: false, ca: this.#certificate.cert, signal };
    const response = await new Promise((resolve, reject) => {
      https.request({ ...place, ...options }, resolve).on('error', reject).end(body);
    });
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }

  command(line) {
    return text(net.connect(`${this.#folder}/socket`).end(`${line}\n`)).catch(() => '');
  }

  async connect(path, options) {
    const client = new Client(`wss://127.0.0.1${path}`, { secureContext: this.#secureContext, ...options });
    this.#test.after(() => client.destroy());
    await client.opened();
    return client;
  }

  async join(path, options) {
    const client = await this.connect(path, options);
    client.welcome = await client.next();
    client.index = client.welcome[1];
    return client;
  }
}
