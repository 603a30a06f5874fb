// Says why the page is not in a match, and what happens next.

/**
 * @typedef {object} Trouble
 * @property {string} headline
 * @property {string} detail
 * @property {'retry' | 'button' | 'nothing'} next Whether the page joins again by itself, or on request.
 * @property {boolean} [elsewhere] Whether to offer a new room.
 * @property {string} [news] What to tell the player after joining again.
 */

// Values of relan_failure, in <relan/base.h>.
const [UNREACHABLE, NOT_A_RELAY, BUSY, ROOM_FULL, LOST, OVERFLOW, DROPPED] = [1, 2, 4, 6, 7, 10, 11];
// How librelan describes a kick, which has the code LOST.
const REMOVED = /operator removed us/;
const PROBE_MS = 3000;

/** @type {Trouble} */
export const SERVER_DOWN = {
  headline: 'Cannot reach the server',
  detail: 'The server is down, or this device is offline.',
  next: 'retry',
};

// A browser does not say why a WebSocket failed, so this asks the same server for a file.
const serverAnswers = () => fetch(new URL('icon.svg', import.meta.url), {
  method: 'HEAD', cache: 'no-store', signal: AbortSignal.timeout(PROBE_MS),
}).then((response) => response.ok, () => false);

/**
 * @param {import('./view.js').View} view A match that has ended.
 * @returns {Promise<Trouble>}
 */
export async function troubleOf({ failureCode, failure }) {
  const detail = failure.replace(/^./, (first) => first.toUpperCase());
  if (REMOVED.test(failure)) {
    return { headline: 'You were removed', detail: "The server's operator removed you.", next: 'button' };
  }
  switch (failureCode) {
    case 0:
      return { headline: 'The match is over', detail: '', next: 'button' };
    case UNREACHABLE:
    case NOT_A_RELAY:
    case BUSY:
      return await serverAnswers() ? {
        headline: 'Cannot join this room',
        detail: 'The server is up, but the game cannot connect to it. The server may be busy or refuse ' +
          'this room, or a proxy may block WebSockets.',
        next: 'retry',
        elsewhere: true,
      } : SERVER_DOWN;
    case ROOM_FULL:
      return {
        headline: 'This room is full',
        detail: 'You will join when someone leaves.',
        next: 'retry',
        elsewhere: true,
      };
    case LOST:
    case OVERFLOW:
      return {
        headline: 'Disconnected',
        detail: 'This page has lost its connection to the match.',
        next: 'retry',
        news: 'The connection was lost. You are back',
      };
    case DROPPED:
      return {
        headline: 'You were dropped',
        detail: 'This page stopped for too long, so the others went on without you.',
        next: 'retry',
        news: 'This page hung and was dropped. You are back',
      };
    default:
      return { headline: 'Cannot join this room', detail, next: 'button', elsewhere: true };
  }
}
