// Updates the text around the arena. Names come from other players, so they are only ever assigned to
// textContent.
import { COLOURS } from './draw.js';

/** @typedef {import('./view.js').View} View */
/** @typedef {import('./view.js').Comet} Comet */

export const [JOINING, LOBBY, ENDED] = [0, 1, 3];
const SECOND = 60;
// Stalls shorter than this many ticks show no notice.
const NOTICEABLE = 15;
const TOUCH = matchMedia('(pointer: coarse)');
const list = new Intl.ListFormat('en');

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Element} target
 * @param {string} text
 */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @param {string} headline An empty headline hides the banner. */
function showBanner(headline, detail = '') {
  element('banner').hidden = headline === '';
  write(element('headline'), headline);
  write(element('detail'), detail);
}

/**
 * Greys out the arena and the scores while they show the past.
 * @param {boolean} stale
 */
function markStale(stale) {
  document.body.classList.toggle('stale', stale);
  if (!stale) return;
  write(element('notice'), '');
  for (const row of /** @type {HTMLTableSectionElement} */ (element('players')).rows) {
    if (row.cells[1].textContent !== 'you') write(row.cells[1], '–');
    row.classList.remove('awaited');
  }
}

/**
 * Shows why the page is not in a match.
 * @param {import('./troubles.js').Trouble} trouble
 * @param {number} [retryIn] Milliseconds until the page tries again, or 0 while it is trying.
 */
export function showTrouble(trouble, retryIn) {
  markStale(true);
  showBanner(trouble.headline, trouble.detail);
  const again = /** @type {HTMLButtonElement} */ (element('again'));
  again.hidden = trouble.next === 'nothing';
  again.disabled = retryIn === 0;
  element('elsewhere').hidden = !trouble.elsewhere;
  const wait = retryIn ? `Trying again in ${Math.ceil(retryIn / 1000)} s` : 'Trying again…';
  write(element('retry'), retryIn === undefined ? '' : wait);
}

/** @param {{ name: string }[]} players */
const namesOf = (players) => list.format(players.map((player) => player.name));

/**
 * @param {View} view
 * @returns {Parameters<typeof showBanner>}
 */
function bannerFor(view) {
  if (view.linkDown) return ['Reconnecting', 'This page has lost its connection to the server.'];
  if (view.state === JOINING) return ['Joining'];
  if (view.state === LOBBY) return ['Waiting for players'];
  if (view.ready > 2 * SECOND) return ['Catching up', `${Math.round(view.ready / SECOND)} s to go`];
  if (view.untilStart > 0) {
    const hint = TOUCH.matches ? 'Drag to fly' : 'Gather, bank, steal';
    return [String(Math.ceil(view.untilStart / SECOND)), hint];
  }
  if (view.untilFinish > 0) return [''];
  const best = Math.max(1, ...view.comets.map((comet) => comet.score));
  const winners = view.comets.filter((comet) => comet.score === best);
  if (winners.length === 0) return ['Nobody scored', 'Take three sparks or more through the gate'];
  return [`${namesOf(winners)} ${winners.length > 1 ? 'win' : 'wins'}`, `with ${best} points`];
}

/**
 * @param {View} view
 * @param {View['awaited']} awaited
 * @param {string} news
 */
function noticeFor(view, awaited, news) {
  if (awaited.length > 0) {
    const left = Math.ceil(Math.max(...awaited.map((player) => player.dropIn)) / 1000);
    return `Waiting for ${namesOf(awaited)}${left > 0 ? `. The game goes on in ${left} s` : ''}`;
  }
  if (view.desync) return view.desync;
  return view.slot < 0 && view.comets.length === COLOURS.length ? 'Watching until a place is free' : news;
}

/**
 * @param {View} view
 * @param {Comet} comet
 */
function linkOf(view, comet) {
  if (comet.slot === view.slot) return 'you';
  if (view.linkDown) return '–';
  if (comet.away) return 'away';
  if (view.stalled > NOTICEABLE && view.awaited.some(({ slot }) => slot === comet.slot)) return 'late';
  return comet.roundTrip > 0 ? `${Math.ceil(comet.roundTrip / 1000)} ms` : '–';
}

/**
 * @param {View} view
 * @param {string} news Shown unless there is a more urgent notice.
 */
export function showPanel(view, news = '') {
  const awaited = view.stalled > NOTICEABLE && view.state !== ENDED ? view.awaited : [];
  showBanner(...bannerFor(view));
  element('again').hidden = element('elsewhere').hidden = true;
  write(element('retry'), '');
  const stale = view.linkDown !== 0;
  write(element('notice'), stale ? '' : noticeFor(view, awaited, news));
  write(element('state'), `Frame ${view.frame} · hash ${view.hash} · input delay ${view.delay}`);

  const left = Math.max(0, Math.ceil((view.untilFinish - Math.max(0, view.untilStart)) / SECOND));
  const time = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`;
  write(element('clock'), view.frame > 0 ? time : '');
  element('clock').classList.toggle('late', left <= 10);

  const table = /** @type {HTMLTableSectionElement} */ (element('players'));
  while (table.rows.length > view.comets.length) table.deleteRow(-1);
  [...view.comets].sort((a, b) => b.score - a.score).forEach((comet, place) => {
    const row = table.rows[place] ?? table.insertRow();
    [comet.name, linkOf(view, comet), comet.wins, comet.score].forEach((text, column) => {
      write(row.cells[column] ?? row.insertCell(), String(text));
    });
    row.cells[0].style.color = COLOURS[comet.slot];
    row.classList.toggle('awaited', awaited.some(({ slot }) => slot === comet.slot));
  });
  markStale(stale);
}
