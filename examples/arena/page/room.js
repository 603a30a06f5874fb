// Chooses the room from the page's address. The invite of an encrypted room follows '#', which a browser
// sends to no server. The name of a plain room is in the query string.

/** @typedef {{ invite: string, link: string } | { problem: string }} Choice `link` is for friends. */

const KEYED_INVITE = /relans?:\/\//i;
// The relay uses these paths itself, and a URL cannot have the last two as a name.
const RESERVED = ['healthz', 'readyz', 'version', 'metrics', 'admin', 'play', 'master', 'bv2', '.', '..'];

/** @param {number} count */
export const randomBytes = (count) => [...crypto.getRandomValues(new Uint8Array(count))];

// The quotes, brackets, spaces and invisible characters that a browser escapes in a fragment.
const ESCAPED_PUNCTUATION = /%(20|22|3C|3E|60|C2%(A0|AB|AD|BB)|E2%8[01]%[89AB][0-9A-F]|EF%BB%BF)/g;

/**
 * Returns the web origin of an invite's relay, or '' if the text names no relay.
 * @param {string} invite
 */
function relayOf(invite) {
  const relay = /relan(s?:\/\/[^/]+)\/\w/i.exec(invite.replace(/[^!-~]/g, ''));
  try {
    return relay ? new URL(`http${relay[1]}`).origin : '';
  } catch {
    return '';
  }
}

/**
 * librelan removes whatever a chat program has added to the invite, and finds any damage.
 * @param {string} fragment
 * @returns {Choice}
 */
function chooseKeyed(fragment) {
  const invite = fragment.replace(ESCAPED_PUNCTUATION, (escaped) => decodeURIComponent(escaped));
  const relay = relayOf(invite);
  if (!relay && KEYED_INVITE.test(invite)) {
    return { problem: 'This invite is damaged, or works only with the relan program: it names no relay.' };
  }
  if (!relay) return { problem: "After '#', give a whole invite, which starts with relan:// or relans://." };
  // The page's Content-Security-Policy allows no other server.
  if (relay !== location.origin) {
    return {
      problem: 'This invite is damaged, or is for another relay. ' +
        `Open ${relay}/play, with the invite after '#'.`,
    };
  }
  return { invite, link: `${location.origin}${location.pathname}#${fragment}` };
}

/**
 * Only the secrecy of a plain room's name keeps strangers out.
 * @param {URLSearchParams} query
 * @returns {Choice}
 */
function choosePlain(query) {
  const room = query.get('room') || randomBytes(16).map((byte) => (byte % 32).toString(32)).join('');
  if (RESERVED.includes(room)) {
    return { problem: `A room cannot be called "${room}", because the server uses that name itself.` };
  }
  query.set('room', room);
  history.replaceState(null, '', `?${query}`);
  return {
    invite: new URL(`./${encodeURIComponent(room)}`, location.href).href.replace(/^http/, 'ws'),
    link: new URL(`?${new URLSearchParams({ room })}`, location.href).href,
  };
}

/**
 * @param {URLSearchParams} query
 * @returns {Choice}
 */
export function chooseRoom(query) {
  if ([...query].flat().some((text) => KEYED_INVITE.test(text))) {
    return {
      problem: "The server has seen this invite's secret, because the invite follows '?'. " +
        "Get a new invite, and put it after '#'.",
    };
  }
  return location.hash ? chooseKeyed(location.hash.slice(1)) : choosePlain(query);
}
