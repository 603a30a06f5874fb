// Runs a server with the admin API enabled, and validates every response against the OpenAPI file.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { json, text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

import SwaggerParser from '@apidevtools/swagger-parser';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

import { ANY_PORT, BINARY, Relay } from '../../relay/helpers/relay.js';
import { scratchFolder } from '../../relay/helpers/scratch.js';
import { PATIENCE_MS } from '../../relay/helpers/wait.js';

export const TOKEN = 'the-admin-token';
export const DESCRIPTION =
  fileURLToPath(new URL('../../../src/apps/relay/admin/page/openapi.yaml', import.meta.url));

const { paths } = await SwaggerParser.validate(DESCRIPTION);
const ajv = addFormats(new Ajv({ strict: false }));
const scratch = scratchFolder();

// Routes that have not yet returned a success, in the form "GET /bans".
export const untriedRoutes = new Set(Object.entries(paths).flatMap(([path, methods]) =>
  Object.keys(methods).filter((key) => key !== 'parameters').map((key) => `${key.toUpperCase()} ${path}`)));

export function newFolder() {
  return fs.mkdtempSync(`${scratch}/`);
}

// Makes a schema reject JSON members that the OpenAPI file does not list.
function closed(schema) {
  return JSON.parse(JSON.stringify(schema), (_, part) =>
    part?.properties ? { additionalProperties: false, ...part } : part);
}

const validators = new Map();

function checkAgainstDescription(method, path, { status, body }) {
  const route = Object.keys(paths).find((one) =>
    new RegExp(`^${one.replace(/\{\w+\}/g, '[^/]+')}(\\?|$)`).test(`/${path}`));
  const operation = status < 300 ? paths[route][method.toLowerCase()] : paths['/me'].get;
  const schema = operation.responses[status < 300 ? status : 'default'].content?.['application/json'].schema;
  if (status < 300) untriedRoutes.delete(`${method} ${route}`);
  if (!schema) return assert.equal(body, undefined);
  if (!validators.has(schema)) validators.set(schema, ajv.compile(closed(schema)));
  const validate = validators.get(schema);
  assert.ok(validate(body), `${method} ${path}: ${JSON.stringify(validate.errors)}`);
}

export class Server extends Relay {
  // `options` are passed to http.request().
  send(path, { body, ...options } = {}) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    return new Promise((resolve, reject) => {
      const place = { host: this.host, port: this.port, path, agent: false, signal, ca: this.ca };
      (this.ca ? https : http).request({ ...place, ...options }, resolve).on('error', reject).end(body);
    });
  }

  async page(path, options) {
    const response = await this.send(path, options);
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }

  // `call` is a method and a path, as in "GET bans".
  async ask(call, body, { token = TOKEN, headers, ...options } = {}) {
    const [method, path] = call.split(' ');
    const response = await this.send(`/admin/api/${path}`, {
      method,
      headers: { ...(token && { Authorization: `Bearer ${token}` }), ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      ...options,
    });
    const hasBody = Number(response.headers['content-length']) > 0;
    const answer = { status: response.statusCode, body: hasBody ? await json(response) : undefined };
    response.destroy();
    assert.equal(response.headers['cache-control'], 'no-store');
    checkAgainstDescription(method, path, answer);
    return answer;
  }

  // Expects success, and returns the response body.
  async api(call, body, options) {
    const answer = await this.ask(call, body, options);
    assert.ok(answer.status < 300, `${call}: ${answer.status} ${answer.body?.error}`);
    return answer.body;
  }

  async refuses(call, body, status, reason, options) {
    const answer = await this.ask(call, body, options);
    assert.equal(answer.status, status, `${call}: ${JSON.stringify(answer.body)}`);
    assert.match(answer.body.error, reason);
  }

  // Returns the metrics, keyed by name including any labels.
  async metrics() {
    const lines = (await this.page('/metrics')).text.matchAll(/^relan_(\S+) (\S+)$/gm);
    return Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value)]));
  }
}

export const WITH_TOKEN = ['--admin-token', TOKEN, '--master-port', 'none'];

// Starts a server that is stopped when test `t` ends, unless `t` is null.
export async function startServer(t, args = WITH_TOKEN, { listen = [ANY_PORT], ...setup } = {}) {
  // A server without --data keeps its state below XDG_STATE_HOME.
  const env = { XDG_STATE_HOME: newFolder(), ...setup.env };
  const server = new Server([...listen, ...args], { ...setup, env });
  t?.after(async () => {
    try {
      if (server.isRunning) await server.stop();
    } finally {
      server.destroy();
    }
  });
  await server.ready();
  return server;
}

// Starts a server whose --data is on a small disk of its own, which fillDisk() fills and freeDisk() frees.
export async function startOnSmallDisk(t) {
  const folder = newFolder();
  const mount = 'mount -t tmpfs -o size=256k none "$0" && exec "$@"';
  const command = ['unshare', '--mount', 'sh', '-c', mount, folder, BINARY, 'serve'];
  const server = await startServer(t, [...WITH_TOKEN, '--data', folder], { command });
  const disk = `/proc/${server.pid}/root${folder}`;
  return Object.assign(server, {
    disk,
    fillDisk: () => assert.throws(() => fs.writeFileSync(`${disk}/filler`, Buffer.alloc(300_000)), /ENOSPC/),
    freeDisk: () => fs.rmSync(`${disk}/filler`),
  });
}
