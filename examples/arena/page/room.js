// Chooses the room from the page's address. The invite of an encrypted room follows '#', which a browser
// sends to no server. The name of a plain room is in the query string.

/** @typedef {{ invite: string, link: string } | { problem: string }} Choice `link` is for friends. */

const KEYED_INVITE = /relans?:\/\//i;

/** @param {number} count */
export const randomBytes = (count) => [...crypto.getRandomValues(new Uint8Array(count))];

/**
 * Returns the web origin of an invite's relay, or '' if the text is no invite.
 * @param {string} invite
 */
function relayOf(invite) {
  try {
    return invite.search(KEYED_INVITE) === 0 ? new URL(invite.replace(/^relan/i, 'http')).origin : '';
  } catch {
    return '';
  }
}

/**
 * @param {string} invite
 * @returns {Choice}
 */
function chooseKeyed(invite) {
  const relay = relayOf(invite);
  if (!relay) return { problem: "After '#', give a whole invite, which starts with relan:// or relans://." };
  // The page's Content-Security-Policy allows no other server.
  if (relay !== location.origin) {
    return { problem: `This invite is for another relay. Open ${relay}/play, with the invite after '#'.` };
  }
  return { invite, link: `${location.origin}${location.pathname}#${invite}` };
}

/**
 * Only the secrecy of a plain room's name keeps strangers out.
 * @param {URLSearchParams} query
 * @returns {Choice}
 */
function choosePlain(query) {
  const room = query.get('room') || randomBytes(16).map((byte) => (byte % 32).toString(32)).join('');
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
