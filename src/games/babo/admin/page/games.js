// The screens for Babo Violent games, which the API calls "sessions".
import { api } from './api.js';
import { button, card, form, h, table, tiles, update } from './dom.js';

/** @typedef {import('./api.js').Game} Game */

export const MODES = ['Deathmatch', 'Team deathmatch', 'Capture the flag', 'Champion'];
const TEAMS = ['watching', 'blue', 'red']; // teams -1, 0 and 1
const MAX_LOG_LINES = 1000;

/** @returns {import('./api.js').Screen} */
export function gamesScreen() {
  const live = h('section.card');
  const refresh = async () => {
    /** @type {Game[]} */
    const games = await api('sessions');
    const rows = games.map(({ id, settings, status }) => [
      h('a', { href: `#/games/${id}` }, settings.name),
      MODES[(status ?? settings).gameType],
      status?.map || h('span.bad', {}, 'stopped'),
      status && `${status.players} of ${status.maxPlayers}`,
      settings.port || 'none',
    ]);
    update(live, table(['Game', 'Mode', 'Map', 'Players', 'Port'], rows, 'No Babo Violent games yet.'));
  };
  const create = h('a.button.primary', { href: '#/games/new' }, 'New game');
  return { nodes: [h('div.row', {}, h('h1', {}, 'Games'), create), live], refresh };
}

/**
 * @param {Game} game
 * @param {import('./api.js').Player} player
 */
function playerRow(game, player) {
  const act = (/** @type {string} */ action, body = {}) => () =>
    api(`sessions/${game.id}/players/${player.id}/${action}`, 'POST', body);
  const team = TEAMS[player.team + 1];
  const next = ((player.team + 2) % 3) - 1;
  return [
    player.name, h(`span.${team}`, {}, team), player.score, `${player.kills}/${player.deaths}`,
    `${player.ping} ms`, player.remote,
    // 'data-of' keeps update() from reusing a button for another player's row.
    h('div.row', { 'data-of': player.netId },
      button(next < 0 ? 'To watch' : `To ${TEAMS[next + 1]}`, act('move', { team: next })),
      button('Kick', act('kick'), `Kick ${player.name}?`),
      button('Ban', act('ban'), `Ban ${player.name} (${player.remote}) from every room and game?`)),
  ];
}

/** @param {Game} game */
function describe(game) {
  const { id, settings, status } = game;
  const path = `sessions/${id}`;
  const remove = async () => {
    await api(path, 'DELETE');
    location.hash = '#/games';
  };
  const head = h('div.row', {}, h('h1', {}, settings.name),
    game.stored && h('a.button', { href: `#/games/${id}/edit` }, 'Edit'),
    status && button('Next map', () => api(`${path}/maps`, 'POST', { action: 'next' })),
    button('Restart', () => api(`${path}/restart`, 'POST'), 'Restart, and disconnect its players?'),
    game.stored && button('Delete', remove, `Delete ${settings.name}?`));
  if (!status) return [head, card('It does not run', h('p.bad', {}, game.error))];
  const seconds = Math.max(Math.floor(status.gameTimeLeft), 0);
  const url = new URL(`../bv2/${id}`, location.href).href.replace('http', 'ws');
  const advice = settings.port ? `connect ${location.hostname} ${settings.port}` : `connect ${url}`;
  return [
    head,
    tiles({
      [MODES[status.gameType]]: status.map || 'stopped',
      Players: `${status.players} of ${status.maxPlayers}`,
      ...([1, 2].includes(status.gameType) && { 'Blue and red': `${status.blueScore} : ${status.redScore}` }),
      'Time left': `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`,
    }),
    card('Players',
      table(['Name', 'Team', 'Score', 'Kills/deaths', 'Ping', 'From', ''],
        game.players.map((player) => playerRow(game, player)), 'Nobody is here.'),
      h('p.dim', {}, 'To join, type in the game: ', h('code', {}, advice))),
  ];
}

/**
 * @param {string} id
 * @returns {import('./api.js').Screen}
 */
export function gameScreen(id) {
  const live = h('div.stack');
  const log = h('pre', { role: 'log', tabindex: 0 });
  const label = "A command, such as 'help' or 'sayall hello'";
  const prompt = form('form.row', async (data, element) => {
    await api(`sessions/${id}/command`, 'POST', { line: data.get('line') });
    element.reset();
  },
  h('input', { name: 'line', required: true, autocomplete: 'off', placeholder: label, 'aria-label': label }),
  h('button', {}, 'Run'));
  const start = { seq: 0, at: '', text: '' };
  let last = start;
  const refresh = async () => {
    const game = await api(`sessions/${id}`);
    update(live, ...describe(game));
    if (!game.status) return;
    /** @type {{ seq: number, at: string, text: string }[]} */
    const lines = await api(`sessions/${id}/log?since=${Math.max(last.seq - 1, 0)}`);
    // After a restart the last line seen is missing, and the sequence numbers start again.
    if (last.seq > 0 && lines.shift()?.at !== last.at) {
      last = start;
      return log.replaceChildren();
    }
    const follows = log.scrollHeight - log.scrollTop - log.clientHeight < 20;
    for (last of lines) log.append(`${new Date(last.at).toLocaleTimeString()}  ${last.text}\n`);
    while (log.childNodes.length > MAX_LOG_LINES) log.firstChild?.remove();
    if (follows) log.scrollTop = log.scrollHeight;
  };
  return { nodes: [live, card('Console', log, prompt)], refresh };
}
