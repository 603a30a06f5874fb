// The screens for Babo Violent games, which the API calls "sessions".
import { api } from './api.js';
import { button, card, form, h, table, tiles, update } from './dom.js';

/**
 * The types list only the fields that the page reads; openapi.yaml has all.
 * @typedef {{ name: string, gameType: number, maxPlayers: number, port: number, maps: string[],
 *   cvars: Record<string, string>, adminUser: string, voteOn: string[], private: boolean,
 *   hasPassword?: boolean, hasAdminPassword?: boolean }} Settings
 * @typedef {{ name: string, map: string, nextMap: string, followingMap: string, gameType: number,
 *   players: number, maxPlayers: number, passworded: boolean, blueScore: number, redScore: number,
 *   gameTimeLimit: number, gameTimeLeft: number }} Status
 * @typedef {{ connection: string, name: string, remote: string, team: number, score: number, kills: number,
 *   deaths: number, ping: number }} Player
 * @typedef {{ id: string, stored: boolean, editable: boolean, settings: Settings, status?: Status,
 *   players: Player[], error?: string }} Game
 * @typedef {{ output?: string[], refused?: boolean }} Answer
 */

export const MODES = ['Deathmatch', 'Team deathmatch', 'Capture the flag', 'Champion'];
const TEAMS = ['watching', 'blue', 'red']; // teams -1, 0 and 1
const MAX_LOG_LINES = 1000;
// The console commands that disconnect every player.
const DRASTIC_COMMAND = /^\s*(quit|restart)(\s|$)/i;
const TEMPORARY = 'This game is made anew from --first-game at every start of the server. ' +
  'To keep changes to it, start the server with --data.';

/** @param {Game} game */
function nameOf(game) {
  return game.status?.name.trim() || game.settings.name;
}

/**
 * Returns the game's last line as a message. The line may start with a name, whose case must stay.
 * @param {Answer} answer
 */
function outcome(answer) {
  return `${(answer.output?.at(-1) ?? 'Done').replace(/^the /, 'The ')}.`;
}

/** @returns {import('./api.js').Screen} */
export function gamesScreen() {
  const live = h('section.card');
  const refresh = async () => {
    /** @type {Game[]} */
    const games = await api('sessions');
    const rows = games.map((game) => [
      h('a', { href: `#/games/${game.id}`, 'data-of': game.id }, nameOf(game)),
      MODES[(game.status ?? game.settings).gameType],
      game.status?.map || h('span.bad', {}, 'stopped'),
      game.status && `${game.status.players} of ${game.status.maxPlayers}`,
      game.settings.port || 'none',
    ]);
    update(live, table(['Game', 'Mode', 'Map', 'Players', 'Port'], rows, 'No Babo Violent games yet.'));
  };
  // No game's id contains '~'.
  const create = h('a.button.primary', { href: '#/games/~new' }, 'New game');
  return { nodes: [h('div.row', {}, h('h1', {}, 'Games'), create), live], refresh };
}

/**
 * @param {Game} game
 * @param {Player} player
 */
function playerRow(game, player) {
  const act = (/** @type {string} */ action, body = {}) => async () =>
    outcome(await api(`sessions/${game.id}/players/${player.connection}/${action}`, 'POST', body));
  const team = TEAMS[player.team + 1];
  const next = ((player.team + 2) % 3) - 1;
  return [
    player.name, h(`span.${team}`, {}, team), player.score, `${player.kills}/${player.deaths}`,
    `${player.ping} ms`, player.remote,
    // 'data-of' keeps update() from reusing a button for another player's row.
    h('div.row', { 'data-of': player.connection },
      button(next < 0 ? 'To watch' : `To ${TEAMS[next + 1]}`, act('move', { team: next })),
      button('Kick', act('kick'), `Kick ${player.name}?`),
      button('Ban', act('ban'), `Ban ${player.name} (${player.remote}) from every room and game?`)),
  ];
}

/** @param {Game} game */
function heading(game) {
  const { id, status } = game;
  const path = `sessions/${id}`;
  const name = nameOf(game);
  const remove = async () => {
    await api(path, 'DELETE');
    location.hash = '#/games';
    return `${name} is deleted.`;
  };
  const restart = async () => {
    const answer = await api(`${path}/restart`, 'POST');
    if (!answer.status.map) throw new Error("The game cannot start, because no map suits the game's mode.");
    return `${name} has started on ${answer.status.map}.`;
  };
  const map = status?.map && status.followingMap;
  const changeMap = async () => outcome(await api(`${path}/maps`, 'POST', { action: 'change', map }));
  return h('div.row', {}, h('h1', {}, name), h('div.row', {},
    game.editable && h('a.button', { href: `#/games/${id}/edit` }, 'Edit'),
    map && button('Next map', changeMap, `End this match, and change to ${map}?`),
    status?.map
      ? button('Restart', restart, `Restart ${name}, and disconnect its players?`)
      : button('Start', restart),
    game.editable && button('Delete', remove, `Delete ${name}? This cannot be undone.`)));
}

/** @param {Status} status */
function clockTile(status) {
  if (!status.map) return {};
  if (status.nextMap) return { 'Changing to': status.nextMap };
  if (status.gameTimeLimit === 0) return { 'Time left': 'No limit' };
  const seconds = Math.max(Math.floor(status.gameTimeLeft), 0);
  return { 'Time left': `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}` };
}

/** @param {Game} game */
function describe(game) {
  const { id, settings, status } = game;
  if (!status) return [heading(game), card('The game cannot start', h('p.bad', {}, game.error))];
  const url = new URL(`../bv2/${id}`, location.href).href.replace('http', 'ws');
  const advice = settings.port ? `connect ${location.hostname} ${settings.port}` : `connect ${url}`;
  const joining = status.passworded ? 'To join, with the password' : 'To join';
  return [
    heading(game),
    h('p.bad', { hidden: game.stored || !game.editable }, TEMPORARY),
    tiles({
      [MODES[status.gameType]]: status.map || h('span.bad', {}, 'Stopped'),
      Players: `${status.players} of ${status.maxPlayers}`,
      ...([1, 2].includes(status.gameType) && { 'Blue and red': `${status.blueScore} : ${status.redScore}` }),
      ...clockTile(status),
    }),
    card('Players',
      table(['Name', 'Team', 'Score', 'Kills/deaths', 'Ping', 'From', ''],
        game.players.map((player) => playerRow(game, player)), 'Nobody is here.'),
      status.map && h('p.dim', {}, `${joining}, type in the game: `, h('code', {}, advice))),
  ];
}

/**
 * @param {string} id
 * @returns {import('./api.js').Screen}
 */
export function gameScreen(id) {
  const live = h('div.stack');
  const log = h('pre', { role: 'log', tabindex: 0, 'aria-label': 'Console' });
  const label = "A command, or 'help'";
  const prompt = form('form.row', async (data, element) => {
    const line = String(data.get('line'));
    if (DRASTIC_COMMAND.test(line) && !confirm(`Run '${line}', and disconnect every player?`)) return '';
    /** @type {Answer} */
    const answer = await api(`sessions/${id}/command`, 'POST', { line });
    log.scrollTop = log.scrollHeight;
    if (answer.refused) throw new Error(`Refused: ${answer.output?.at(-1)}`);
    element.reset();
    return answer.output?.length === 1 ? outcome(answer) : 'Done. The console has the answer.';
  },
  h('input', {
    name: 'line', required: true, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false',
    placeholder: label, 'aria-label': label,
  }),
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
