// The connection to relan, and the state that relan sends. views.cpp and window.cpp write these types.

/**
 * @typedef {{name: string, relay: string, lan_only: boolean, no_direct: boolean, internet: boolean,
 *   local_ports: string, links: boolean, dosbox: string}} Settings
 * @typedef {{event: 'notice' | 'chat', number: number, time: number, text: string, name?: string,
 *   own?: boolean}} Line
 * @typedef {{version: string, is_windows: boolean, steam_option: string, folder: string,
 *   icons: string, login_name: string, settings: Settings, rooms: {name: string, player: string}[],
 *   offer: string, failure: {text: string, was_open: boolean, steps: Line[]} | null,
 *   problems: {number: number, text: string, output: string}[], is_searching: boolean,
 *   is_quitting: boolean}} Start
 * @typedef {{handle: string, title: string, source: string, kind: 'native' | 'windows' | 'dos' | 'steam',
 *   program: string, arguments: string, folder: string, has_profile: boolean, joins_directly: boolean,
 *   is_added: boolean,
 *   is_edited: boolean, has_steam_option: boolean, played: number}} Game
 * @typedef {{title: string, role: 'host' | 'guest' | 'plain' | 'unknown', game: string,
 *   differs: boolean}} Played `game` is the handle of our copy, or empty
 * @typedef {{name: string | null, host_name: string, address: string, away: boolean, path: string,
 *   round_trip_us: number | null, reads_chat: boolean, games: Played[]}} Member
 * @typedef {{game: string, title: string, role: string, note: string, can_stop: boolean,
 *   state: 'starting' | 'running' | 'stopping'}} Running
 * @typedef {{state: 'open', name: string, address: string | null, invite: string, encrypted: boolean,
 *   room_name: string, host: string, failure: string, is_up: boolean, running: string[], members: Member[],
 *   games: Running[]}} OpenRoom
 * @typedef {OpenRoom | {state: 'hosting' | 'joining' | 'leaving', games: Running[]}} Room
 * @typedef {{start: Start, room: Room | null, log: Line[], library: Game[]}} State
 */

/** `start` arrives last, and nothing is shown before. */
export const state = /** @type {State} */ (/** @type {unknown} */ ({ room: null, log: [], library: [] }));

/** @type {WebSocket} */
let socket;
let lastRequest = 0;
/** @type {Map<number, (reply: any) => void>} */
const waiting = new Map();

/** @returns {OpenRoom | null} */
export function openRoom() {
  return state.room?.state === 'open' ? state.room : null;
}

/**
 * Sends a request. The promise fails with relan's message for the player.
 * @param {string} action
 * @param {object} [fields]
 * @returns {Promise<any>}
 */
export function ask(action, fields = {}) {
  return new Promise((resolve, reject) => {
    if (socket.readyState !== WebSocket.OPEN) return;
    waiting.set(++lastRequest, (reply) =>
      'error' in reply ? reject(new Error(reply.error)) : resolve(reply),
    );
    socket.send(JSON.stringify({ ...fields, do: action, id: lastRequest }));
  });
}

/**
 * Moves the secret out of the address, where a screenshot or the history would show it.
 * @returns {string}
 */
function takeSecret() {
  const given = location.hash.slice(1);
  try {
    if (given) sessionStorage.setItem('secret', given);
    history.replaceState(null, '', '/');
    return sessionStorage.getItem('secret') ?? '';
  } catch {
    return given; // the browser allows no storage, so a reload needs the address as it is
  }
}

/**
 * @param {() => void} onChange
 * @param {() => void} onEnd called when relan has ended, or refuses this page
 */
export function connect(onChange, onEnd) {
  const secret = takeSecret();
  const watch = () => ask('watch', { visible: !document.hidden });
  let failures = 0;
  const open = () => {
    socket = new WebSocket(`ws://${location.host}/socket?${encodeURIComponent(secret)}`);
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => {
      failures = 0;
      watch();
    };
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(new TextDecoder().decode(data));
      if ('reply' in message) {
        waiting.get(message.reply)?.(message);
        waiting.delete(message.reply);
        return;
      }
      Object.assign(state, message);
      if (state.start) onChange();
    };
    // A browser also closes the connection of a page that it has put to sleep.
    socket.onclose = () => (state.start?.is_quitting || ++failures > 3 ? onEnd() : setTimeout(open, 200));
  };
  open();
  document.addEventListener('visibilitychange', watch);
  addEventListener('hashchange', () => location.reload());
}
