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

const QUIET_MS = 4000;
const ATTACK_MS = 12_000;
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

// Each attack comes from a new address, and so starts with a whole allowance. A ban clears up.
async function attack(name, server, game, players) {
  const { counter } = ATTACKS[name];
  const from = `192.168.0.${100 + chosen.indexOf(name)}`;
  const before = await dropped(server, counter);
  const command = ['chrt', '--idle', '0', process.execPath, ATTACKER, name, server.url(''), from, game];
  const attacker = started(new Program(command, { SOAK_CERTIFICATE: server.ca }));
  players.takeDelays();
  await sleep(ATTACK_MS);
  const result = { delays: players.takeDelays(), resident: residentMib(server, 'VmRSS') };
  assert.ok(attacker.isRunning, attacker.stderr);
  attacker.signal('SIGKILL');
  await attacker.exited();
  await server.api('POST bans', { ip: from });
  return { name, ...result, hits: (await dropped(server, counter)) - before };
}

// Returns what went wrong.
async function soak(names, flags, setup) {
  if (names.length === 0) return [];
  const command = ['taskset', '--cpu-list', '0', BINARY, 'serve'];
  const server = started(await startServer(null, [...WITH_TOKEN, ...flags], { command, ...setup }));
  const game = (await server.api('POST sessions', { name: 'soak' })).id;
  const players = new HonestPlayers(server, game);
  await players.start();
  const quiet = { tcp: [], udp: [] };
  const results = [];
  for (const name of names) {
    await sleep(1000);
    players.takeDelays();
    await sleep(QUIET_MS);
    for (const [way, delays] of Object.entries(players.takeDelays())) quiet[way].push(...delays);
    results.push(await attack(name, server, game, players));
  }
  await players.stop();
  const peak = residentMib(server, 'VmHWM');
  server.destroy();

  const base = { tcp: percentile99(quiet.tcp), udp: percentile99(quiet.udp) };
  const ratio = ({ delays }, way) => Number((percentile99(delays[way]) / base[way]).toFixed(2));
  console.log(`${server.scheme}: quiet p99 ${base.tcp.toFixed(2)} ms over TCP`,
    `and ${base.udp.toFixed(2)} ms over UDP; peak memory ${peak.toFixed(0)} MiB`);
  console.table(Object.fromEntries(results.map((one) => [one.name, {
    'TCP p99 / quiet': ratio(one, 'tcp'),
    'UDP p99 / quiet': ratio(one, 'udp'),
    MiB: Math.round(one.resident),
    'limit reached': `${ATTACKS[one.name].counter}=${one.hits}`,
  }])));
  return [
    ...(peak > MAX_RESIDENT_MIB ? [`the server took more than ${MAX_RESIDENT_MIB} MiB`] : []),
    ...results.filter((one) => one.hits === 0).map((one) => `${one.name} reached no limit`),
    ...results.filter((one) => Math.max(ratio(one, 'tcp'), ratio(one, 'udp')) > MAX_SLOWDOWN)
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
