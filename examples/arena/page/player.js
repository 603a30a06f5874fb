// The player's name and id, which outlast a reload of the page.
import { randomBytes } from './room.js';

const NAMES = ['Halley', 'Encke', 'Biela', 'Faye', 'Swift', 'Tuttle', 'Borrelly', 'Tempel', 'Holmes'];
// The input word has 15 bits for the id, and 0 means none.
const MAX_ID = 2 ** 15 - 1;

/**
 * Stores `value` if there is one, and returns what is stored. Ignores errors, because a browser may forbid
 * storage.
 * @param {'localStorage' | 'sessionStorage'} storage The second belongs to one tab.
 * @param {string} key
 * @param {string} [value]
 */
function stored(storage, key, value) {
  try {
    if (value) window[storage].setItem(`comets.${key}`, value);
    return window[storage].getItem(`comets.${key}`);
  } catch {
    return null;
  }
}

/**
 * @param {URLSearchParams} query
 * @param {number} maxLength
 */
export function recallPlayer(query, maxLength) {
  const [word, number, high, low] = randomBytes(4);
  const chosen =
    query.get('name')?.trim() || stored('sessionStorage', 'name') || stored('localStorage', 'name');
  const name = (chosen || `${NAMES[word % NAMES.length]} ${10 + number % 90}`).slice(0, maxLength);
  const id = stored('sessionStorage', 'id') ?? String(1 + (high * 256 + low) % MAX_ID);
  stored('sessionStorage', 'name', name);
  stored('sessionStorage', 'id', id);
  return { name, id };
}

/** @param {string} name */
export function rememberName(name) {
  stored('sessionStorage', 'name', name);
  stored('localStorage', 'name', name);
  const address = new URL(location.href);
  if (!address.searchParams.has('name')) return;
  address.searchParams.set('name', name);
  history.replaceState(null, '', address);
}
