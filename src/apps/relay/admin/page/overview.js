// The overview screen. In the API, a "node" is a relay process, and "peers" counts the members of rooms.
import { api } from './api.js';
import { chart } from './chart.js';
import { bytes, card, h, table, tiles, update } from './dom.js';

/** @typedef {{ name: string, version: string, rooms: number, peers: number, draining: boolean }} Report */

/** @param {number} value */
const milliseconds = (value) => `${Number(value.toPrecision(2))} ms`;

/** @returns {import('./api.js').Screen} */
export function overviewScreen() {
  const live = h('div.stack');
  const refresh = async () => {
    /** @type {[(Report & { redis?: boolean })[], Record<string, number>[]]} */
    const [nodes, samples] = await Promise.all([api('nodes'), api('stats')]);
    const of = (/** @type {string} */ name) => samples.map((sample) => sample[name]);
    /** @type {(tcp: string, udp: string) => number[]} */
    const sumOf = (tcp, udp) => samples.map((sample) => sample[tcp] + sample[udp]);
    const traffic = { in: sumOf('received', 'udpReceived'), out: sumOf('sent', 'udpSent') };
    const total = (/** @type {'rooms' | 'peers'} */ name) => nodes.reduce((sum, node) => sum + node[name], 0);
    const rows = nodes.map((node, i) => [
      node.name + (i === 0 ? ' (this one)' : ''), node.rooms, node.peers, node.version,
      node.draining ? h('span.bad', {}, 'draining') : 'ready',
    ]);
    update(live,
      h('h1', {}, 'Overview'),
      tiles({
        Rooms: total('rooms'),
        Members: total('peers'),
        'Babo players': of('players').at(-1) ?? 0,
        Nodes: nodes.length,
      }),
      h('div.pair', {},
        chart('Traffic of rooms', traffic, (rate) => `${bytes(rate)}/s`),
        chart('Latency that the relay adds', { turn: of('turnTime'), queue: of('queueDelay') }, milliseconds),
        chart('People', { members: of('peers'), 'Babo players': of('players') }, String),
        chart('Work for a Babo frame', { mean: of('frameTime') }, milliseconds)),
      card('Nodes',
        nodes[0].redis === false && h('p.bad', {}, 'Redis is down, so the other nodes are not shown.'),
        table(['Name', 'Rooms', 'Members', 'Version', 'State'], rows, ''),
        nodes.length > 1 && h('p.dim', {}, 'The graphs and the games are those of this node.')));
  };
  return { nodes: [live], refresh };
}
