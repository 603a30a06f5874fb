// DOM helpers. Elements are built from values, never from markup, so players' text cannot inject HTML.
import { signOutSignal } from './api.js';

/** @typedef {Node | string | number | false | null | undefined} Child */

const SVG = ['svg', 'polyline', 'polygon'];
const HANDLERS = /** @type {const} */ (['onclick', 'onsubmit']);

/**
 * Creates an element.
 * @param {string} name a tag, and classes after dots
 * @param {Record<string, unknown>} attributes
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split('.');
  const space = `http://www.w3.org/${SVG.includes(tag) ? '2000/svg' : '1999/xhtml'}`;
  const element = /** @type {HTMLElement} */ (document.createElementNS(space, tag));
  if (classes.length > 0) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Object.assign(element, { [key]: value });
    else if (value !== false && value !== undefined) element.setAttribute(key, String(value));
  }
  for (const child of children) {
    if (child || child === 0) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/**
 * Returns what a node stands for, from its attribute "data-of". update() never reuses a node for another key.
 * @param {Node | undefined} node
 */
const keyOf = (node) => (node instanceof Element ? node.getAttribute('data-of') : null);

/**
 * Whether two nodes are equal apart from their children, and from what perform() and focusOn() have added.
 * @param {Node} old
 * @param {Node} fresh
 */
function isSame(old, fresh) {
  const copy = old.cloneNode();
  if (copy instanceof Element) {
    copy.removeAttribute('aria-disabled');
    if (copy.matches('[tabindex="-1"]')) copy.removeAttribute('tabindex');
  }
  return copy.isEqualNode(fresh.cloneNode());
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 */
function patch(parent, children) {
  const wanted = new Set(children.map(keyOf));
  const keyed = new Map();
  for (const old of Array.from(parent.children).filter(keyOf)) {
    if (wanted.has(keyOf(old))) keyed.set(keyOf(old), old);
    else old.remove();
  }
  children.forEach((fresh, i) => {
    const here = parent.childNodes[i] ?? null;
    const old = keyOf(fresh) || keyOf(here) ? keyed.get(keyOf(fresh)) : here;
    keyed.delete(keyOf(fresh));
    if (!old) return void parent.insertBefore(fresh, here);
    if (old !== here) parent.insertBefore(old, here);
    if (!isSame(old, fresh)) return old.replaceWith(fresh);
    if (!(old instanceof Element)) return;
    for (const name of HANDLERS) Reflect.set(old, name, Reflect.get(fresh, name));
    patch(old, Array.from(fresh.childNodes));
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/**
 * Moves the keyboard's focus to any element, without scrolling.
 * @param {Element} element
 */
export function focusOn(element) {
  if (!(element instanceof HTMLElement)) return;
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/**
 * Updates the children of `parent` to match `children`. Unchanged nodes keep their focus and selection. If
 * the focused node goes, the focus moves to the row that takes its place, or else to what contained the node.
 * The focus never moves to another row's button, where a second key press would act on the wrong row.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function update(parent, ...children) {
  const focused = document.activeElement;
  const ancestors = [];
  for (let node = focused; node && parent.contains(node); node = node.parentElement) ancestors.push(node);
  const place = focused?.closest('tr')?.sectionRowIndex ?? 0;
  patch(parent, children);
  const kept = ancestors.find((node) => parent.contains(node));
  if (!kept || kept === document.activeElement) return;
  const rows = kept instanceof HTMLTableSectionElement ? kept.rows : [];
  focusOn(rows[Math.min(place, rows.length - 1)] ?? kept);
}

/** @param {string} id a selector, such as "#notice" */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.querySelector(id));
}

let noticeTimer = 0;

/** @param {unknown} news text or an error, to show for a few seconds; an empty text clears the notice */
export function tell(news) {
  const notice = byId('#notice');
  const text = news instanceof Error ? news.message : String(news);
  notice.textContent = text;
  notice.classList.toggle('failed', news instanceof Error);
  clearTimeout(noticeTimer);
  if (text) noticeTimer = window.setTimeout(() => tell(''), news instanceof Error ? 15_000 : 6000);
}

/**
 * @typedef {() => Promise<unknown>} Action May return a message to show, or an empty text for none. For any
 *   other result, the notice says that the action is done.
 */

const UNSTORED = 'The change is in effect, but the server could not store it.';

/**
 * Runs an action and reports how it ended. The control ignores presses meanwhile. It is not made "disabled",
 * because a disabled control loses the keyboard's focus.
 * @param {Element} control
 * @param {Action} action
 */
async function perform(control, action) {
  const label = control.textContent;
  const listening = new AbortController();
  const signedOut = signOutSignal();
  let isStored = true;
  addEventListener('unstored', () => (isStored = false), { signal: listening.signal });
  control.setAttribute('aria-disabled', 'true');
  tell('');
  let news;
  try {
    const result = await action();
    news = typeof result === 'string' ? result : `${label}: done.`;
    if (!isStored) news = new Error(`${news} ${UNSTORED}`.trim());
  } catch (error) {
    news = error;
  }
  listening.abort();
  control.removeAttribute('aria-disabled');
  if (news && !signedOut.aborted) tell(news);
  dispatchEvent(new Event('refresh'));
}

/**
 * Whether to ignore a press: the control's action still runs, or this is the second click of a double click,
 * which may have landed on the button of another row.
 * @param {Event} event
 * @param {Element} control
 */
function isRepeat(event, control) {
  return control.hasAttribute('aria-disabled') || (event instanceof MouseEvent && event.detail > 1);
}

/**
 * @param {string} label
 * @param {Action} action
 * @param {string} [question] to be confirmed first
 */
export function button(label, action, question) {
  const onclick = (/** @type {Event} */ event) => {
    const control = /** @type {Element} */ (event.currentTarget);
    if (!isRepeat(event, control) && (!question || confirm(question))) perform(control, action);
  };
  return h(question ? 'button.bad' : 'button', { type: 'button', onclick }, label);
}

/**
 * @param {string} name as for h()
 * @param {(data: FormData, element: HTMLFormElement) => Promise<unknown>} action returns what an Action does
 * @param {Child[]} children must include the submit button
 */
export function form(name, action, ...children) {
  const submitOf = (/** @type {Event} */ event) => /** @type {Element} */ (
    /** @type {Element} */ (event.currentTarget).querySelector('button:not([type="button"])'));
  const onclick = (/** @type {Event} */ event) => {
    if (event.target === submitOf(event) && isRepeat(event, submitOf(event))) event.preventDefault();
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    const control = submitOf(event);
    if (!isRepeat(event, control)) perform(control, () => action(new FormData(element), element));
  };
  return h(name, { onclick, onsubmit }, ...children);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, unknown>} attributes
 */
export function field(label, name, attributes = {}) {
  return h('label', {}, label, h('input', { name, autocomplete: 'off', ...attributes }));
}

/**
 * A row takes its key from the first of its cells that has the attribute "data-of".
 * @param {string[]} heads
 * @param {Child[][]} rows
 * @param {string} ifEmpty
 */
export function table(heads, rows, ifEmpty) {
  if (rows.length === 0) return h('p.dim', {}, ifEmpty);
  const line = (/** @type {Child[]} */ cells) => {
    const key = cells.map((cell) => cell instanceof Node && keyOf(cell)).find(Boolean);
    return h('tr', { 'data-of': key }, ...cells.map((cell, i) => h('td', { 'data-label': heads[i] }, cell)));
  };
  return h('table', {},
    h('thead', {}, h('tr', {}, ...heads.map((head) => h('th', {}, head)))),
    h('tbody', {}, ...rows.map(line)));
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return h('section.card', {}, title && h('h2', {}, title), ...children);
}

/** @param {Record<string, Child>} values by their labels */
export function tiles(values) {
  const tile = (/** @type {string} */ label) =>
    h('div.card', {}, h('span.dim', {}, label), h('b', {}, values[label]));
  return h('div.tiles', {}, ...Object.keys(values).map(tile));
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  return `${Number((count / 1000 ** power).toPrecision(3))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

/** @param {string} time */
export function when(time) {
  if (Number.isNaN(Date.parse(time))) return time; // an imported record may have any text
  return new Date(time).toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'medium' });
}
