// Keeps old data from looking live: greys the screen out, and says why in a banner.
import { byId } from './dom.js';

// Data is old when two refreshes have been missed, which also happens in a hidden tab or a sleeping machine.
const MAX_AGE_MS = 5000;

/** @type {Date | undefined} When the data on the screen was fetched. */
let fetched;
let hasTrouble = false;

/** Greys out the screen if its data is old. */
export function markAge() {
  const isOld = fetched !== undefined && (hasTrouble || Date.now() - fetched.getTime() > MAX_AGE_MS);
  byId('main').classList.toggle('stale', isOld);
}

/**
 * @param {string} selector
 * @param {string} text empty to hide the banner
 */
export function showBanner(selector, text) {
  const banner = byId(selector);
  // A screen reader reads an alert again whenever its text is set.
  if (banner.textContent !== text) banner.textContent = text;
  banner.hidden = !text;
}

/** @param {string} reason why the screen cannot be refreshed */
export function markTrouble(reason) {
  hasTrouble = true;
  const age = fetched ? ` The data below is from ${fetched.toLocaleTimeString()}.` : '';
  showBanner('#trouble', `${reason}${age} Trying again.`);
  markAge();
}

/** @param {Date} [time] when the screen's data was fetched; none if the screen has no data */
export function markFresh(time) {
  [fetched, hasTrouble] = [time, false];
  showBanner('#trouble', '');
  markAge();
}
