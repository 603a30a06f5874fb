// shares.js [ATTACK...]: run by scripts/soak. Honest players use a server with default limits, while one
// address at a time tries to use up each shared resource. docs/contributors/performance.md has the method.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { WITH_TOKEN, startServer } from '../admin/helpers/server.js';
import { makeCertificate } from '../relay/helpers/certificates.js';
import { Program } from '../relay/helpers/program.js';
import { BINARY } from '../relay/helpers/relay.js';
import { ATTACKS } from './attacks.js';
import { HonestPlayers } from './honest.js';

const WARM_UP_MS = 5000;
const ATTACK_MS = 30_000;
const MAX_SLOWDOWN = 2;
const MAX_RESIDENT_MIB = 300;
const ATTACKER = fileURLToPath(new URL('attacker.js', import.meta.url));

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ATTACKS);
for (const name of chosen) assert.ok(name in ATTACKS, `the attacks are: ${Object.keys(ATTACKS).join(' ')}`);

// A real attacker has its own machine. Here the server gets the first core, and the attacker gets only the
// time that the players leave on the second.
execFileSync('taskset', ['--all-tasks', '--pid', '--cpu-list', '1', `${process.pid}`]);

const programs = [];
process.on('exit', () => programs.forEach((program) => program.signal('SIGKILL')));

function started(program) {
  programs.push(program);
  return program;
}

const percentile99 = (delays) => delays.sort((a, b) => a - b)[Math.floor(delays.length * 0.99)];

function residentMib(server, field) {
  return Number(fs.readFileSync(`/proc/${server.pid}/status`, 'utf8').match(`${field}:\\s*(\\d+)`)[1]) / 1024;
}

async function dropped(server, reason) {
  const counts = Object.entries(await server.metrics()).filter(([name]) => name.includes(`"${reason}"`));
  return counts.reduce((sum, [, count]) => sum + count, 0);
}

// Starts a server on the first core, and its players. `policy` is an option of chrt.
async function startPlay(policy, flags, setup) {
  const command = ['taskset', '--cpu-list', '0', 'chrt', policy, '0', BINARY, 'serve'];
  const server = started(await startServer(null, [...WITH_TOKEN, ...flags], { command, ...setup }));
  const game = (await server.api('POST sessions', { name: 'soak' })).id;
  const players = new HonestPlayers(server, game);
  await players.start();
  return { server, game, players };
}

// Returns the 99th percentiles of both servers' players during the next ATTACK_MS.
async function measure(target, control) {
  for (const { players } of [target, control]) players.takeDelays();
  await sleep(ATTACK_MS);
  const [attacked, spared] = [target.players.takeDelays(), control.players.takeDelays()];
  return ['tcp', 'udp'].map((way) => [percentile99(attacked[way]), percentile99(spared[way])]);
}

// Each attack comes from a new address, and so starts with a whole allowance. A ban clears up.
async function attack(name, target, control) {
  const { server, game } = target;
  const { counter } = ATTACKS[name];
  const from = `192.168.0.${100 + chosen.indexOf(name)}`;
  const before = await dropped(server, counter);
  const command = ['chrt', '--idle', '0', process.execPath, ATTACKER, name, server.url(''), from, game];
  const attacker = started(new Program(command, { SOAK_CERTIFICATE: server.ca }));
  const result = { delays: await measure(target, control), resident: residentMib(server, 'VmRSS') };
  assert.ok(attacker.isRunning, attacker.stderr);
  attacker.signal('SIGKILL');
  await attacker.exited();
  await server.api('POST bans', { ip: from });
  await sleep(1000);
  return { name, ...result, hits: (await dropped(server, counter)) - before };
}

function columnsOf(delays) {
  const [tcp, udp] = delays.map(([one, other]) =>
    `${one.toFixed(2)} / ${other.toFixed(2)} = ${(one / other).toFixed(2)}`);
  return { 'TCP p99, ms': tcp, 'UDP p99, ms': udp };
}

// The yardstick is a second server with the same players, which nobody attacks. Its players share this
// process and both cores, so the pauses of this process and of the machine delay them too. The target's work
// does not, because the target runs only while its core has nothing else to do. Returns what went wrong.
async function soak(names, flags, setup) {
  if (names.length === 0) return [];
  const target = await startPlay('--idle', flags, setup);
  const control = await startPlay('--other', flags, setup);
  await sleep(WARM_UP_MS);
  const quiet = await measure(target, control);
  const results = [];
  for (const name of names) results.push(await attack(name, target, control));
  await Promise.all([target.players.stop(), control.players.stop()]);
  const peak = residentMib(target.server, 'VmHWM');
  for (const { server } of [target, control]) server.destroy();

  console.log(`${target.server.scheme}: the target against the control; peak memory ${peak.toFixed(0)} MiB`);
  console.table({
    'no attack': columnsOf(quiet),
    ...Object.fromEntries(results.map((one) => [one.name, {
      ...columnsOf(one.delays),
      MiB: Math.round(one.resident),
      'limit reached': `${ATTACKS[one.name].counter}=${one.hits}`,
    }])),
  });
  return [
    ...(peak > MAX_RESIDENT_MIB ? [`the server took more than ${MAX_RESIDENT_MIB} MiB`] : []),
    ...results.filter((one) => one.hits === 0).map((one) => `${one.name} reached no limit`),
    ...results.filter((one) => one.delays.some(([attacked, spared]) => attacked > MAX_SLOWDOWN * spared))
      .map((one) => `${one.name} more than doubled the delay`),
  ];
}

const { flags, cert } = makeCertificate('relay');
const faults = [
  ...(await soak(chosen.filter((name) => !ATTACKS[name].needsTls), [])),
  ...(await soak(chosen.filter((name) => ATTACKS[name].needsTls), flags, { ca: cert })),
];
for (const fault of faults) console.error(fault);
process.exit(faults.length > 0 ? 1 : 0);
