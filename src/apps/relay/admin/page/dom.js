// DOM helpers. Elements are built from values, never from markup, so players' text cannot inject HTML.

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
 * Updates the children of `parent` to match `children`. Unchanged nodes keep their focus and selection.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function update(parent, ...children) {
  children.forEach((fresh, i) => {
    const old = parent.childNodes[i];
    const isSame = old?.cloneNode().isEqualNode(fresh.cloneNode());
    if (!isSame) return old ? old.replaceWith(fresh) : parent.append(fresh);
    if (!(old instanceof Element)) return;
    for (const name of HANDLERS) Reflect.set(old, name, Reflect.get(fresh, name));
    update(old, ...Array.from(fresh.childNodes));
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @param {string} id a selector, such as "#notice" */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.querySelector(id));
}

let noticeTimer = 0;

/** @param {unknown} news text or an error, to show for a few seconds */
export function tell(news) {
  const notice = byId('#notice');
  notice.textContent = news instanceof Error ? news.message : String(news);
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => (notice.hidden = true), news instanceof Error ? 10_000 : 4000);
}

/** @typedef {() => Promise<unknown>} Action May return a message to show. */

/**
 * @param {HTMLButtonElement} control
 * @param {Action} action
 */
async function perform(control, action) {
  control.disabled = true;
  try {
    const news = await action();
    if (typeof news === 'string' && news) tell(news);
  } catch (error) {
    tell(error);
  }
  control.disabled = false;
  dispatchEvent(new Event('refresh'));
}

/**
 * @param {string} label
 * @param {Action} action
 * @param {string} [question] to be confirmed first
 */
export function button(label, action, question) {
  const onclick = (/** @type {Event} */ event) => {
    const control = /** @type {HTMLButtonElement} */ (event.currentTarget);
    if (!question || confirm(question)) perform(control, action);
  };
  return h(question ? 'button.bad' : 'button', { type: 'button', onclick }, label);
}

/**
 * @param {string} name as for h()
 * @param {(data: FormData, element: HTMLFormElement) => Promise<unknown>} action
 * @param {Child[]} children must include the submit button
 */
export function form(name, action, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    const control = /** @type {HTMLButtonElement} */ (element.querySelector('button'));
    perform(control, () => action(new FormData(element), element));
  };
  return h(name, { onsubmit }, ...children);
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
 * @param {string[]} heads
 * @param {Child[][]} rows
 * @param {string} ifEmpty
 */
export function table(heads, rows, ifEmpty) {
  if (rows.length === 0) return h('p.dim', {}, ifEmpty);
  const line = (/** @type {Child[]} */ cells) =>
    h('tr', {}, ...cells.map((cell, i) => h('td', { 'data-label': heads[i] }, cell)));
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
  return new Date(time).toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'medium' });
}
