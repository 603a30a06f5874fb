// Updates the text around the arena. Names come from other players, so they are only ever assigned to
// textContent.
import { COLOURS } from './draw.js';

/** @typedef {import('./view.js').View} View */
/** @typedef {import('./view.js').Comet} Comet */

const [JOINING, LOBBY, ENDED] = [0, 1, 3];
const SECOND = 60;
// Stalls shorter than this many ticks show no notice.
const NOTICEABLE = 15;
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
export function showBanner(headline, detail = '', mayRejoin = false) {
  element('banner').hidden = headline === '';
  element('again').hidden = !mayRejoin;
  write(element('headline'), headline);
  write(element('detail'), detail);
}

/** @param {{ name: string }[]} players */
const namesOf = (players) => list.format(players.map((player) => player.name));

/**
 * @param {View} view
 * @returns {Parameters<typeof showBanner>}
 */
function bannerFor(view) {
  const failure = view.failure.replace(/^./, (first) => first.toUpperCase());
  if (view.state === ENDED) return ['The match is over', failure, true];
  if (view.state === JOINING) return ['Joining'];
  if (view.state === LOBBY) return ['Waiting for players'];
  if (view.ready > 2 * SECOND) return ['Catching up', `${Math.round(view.ready / SECOND)} s to go`];
  if (view.untilStart > 0) return [String(Math.ceil(view.untilStart / SECOND)), 'Gather, bank, steal'];
  if (view.untilFinish > 0) return [''];
  const best = Math.max(1, ...view.comets.map((comet) => comet.score));
  const winners = view.comets.filter((comet) => comet.score === best);
  if (winners.length === 0) return ['Nobody scored', 'Take three sparks or more through the gate'];
  return [`${namesOf(winners)} ${winners.length > 1 ? 'win' : 'wins'}`, `with ${best} points`];
}

/**
 * @param {View} view
 * @param {View['awaited']} awaited
 */
function noticeFor(view, awaited) {
  if (awaited.length > 0) return `Waiting for ${namesOf(awaited)}`;
  if (view.desync) return view.desync;
  return view.slot < 0 && view.comets.length === COLOURS.length ? 'Watching until a place is free' : '';
}

/**
 * @param {View} view
 * @param {Comet} comet
 */
function linkOf(view, comet) {
  if (comet.slot === view.slot) return 'you';
  if (comet.away) return 'away';
  return comet.roundTrip > 0 ? `${Math.ceil(comet.roundTrip / 1000)} ms` : '–';
}

/** @param {View} view */
export function showPanel(view) {
  const awaited = view.stalled > NOTICEABLE && view.state !== ENDED ? view.awaited : [];
  showBanner(...bannerFor(view));
  write(element('notice'), noticeFor(view, awaited));
  write(element('state'), `Frame ${view.frame} · hash ${view.hash} · input delay ${view.delay}`);

  const left = Math.max(0, Math.ceil((view.untilFinish - Math.max(0, view.untilStart)) / SECOND));
  write(element('clock'), `${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`);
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
}
