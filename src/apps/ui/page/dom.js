// Helpers for the page's elements. Text only ever reaches the page as text nodes and attributes.
import { sentence } from './wording.js';

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @returns {HTMLInputElement}
 */
export function input(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {string} id
 * @returns {HTMLDialogElement}
 */
export function dialog(id) {
  return /** @type {HTMLDialogElement} */ (byId(id));
}

/**
 * @param {string} name a tag, and its classes after dots
 * @param {...(Node | string | false)} children
 * @returns {HTMLElement}
 */
export function element(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  made.append(...children.filter((child) => child !== false));
  return made;
}

/**
 * @param {string} classes
 * @param {Node | string} content
 * @param {() => unknown} action
 * @param {string} [label] for a screen reader, where the content is not enough
 * @returns {HTMLElement}
 */
export function button(classes, content, action, label) {
  const made = element(`button.${classes}`, content);
  made.setAttribute('type', 'button');
  if (label) made.setAttribute('aria-label', label);
  // The first click of a double click changes the page, so the second would hit another button.
  made.onclick = (event) => event.detail < 2 && attempt(action);
  return made;
}

/**
 * A screen reader repeats a live region whose text is set again, and a selection would be lost.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @type {WeakMap<Element, Map<string, HTMLElement>>} */
const lists = new WeakMap();

/**
 * Makes `parent` show `items`. An item that has not changed keeps its element, and with that the focus.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} render
 */
export function showList(parent, items, render) {
  const before = lists.get(parent) ?? new Map();
  /** @type {Map<string, HTMLElement>} */
  const now = new Map();
  for (const item of items) {
    const key = JSON.stringify(item);
    now.set(key, before.get(key) ?? render(item));
  }
  const focused = [...parent.children].findIndex((child) => child.contains(document.activeElement));
  for (const [key, old] of before) if (!now.has(key)) old.remove();
  let next = parent.firstElementChild;
  for (const child of now.values()) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  lists.set(parent, now);
  if (focused < 0 || parent.contains(document.activeElement)) return;
  // A list of the same length has the same item in that place, in a new state.
  const heir = before.size === now.size && parent.children[focused].querySelector('button.game');
  if (!parent.hasAttribute('tabindex')) parent.tabIndex = -1;
  /** @type {HTMLElement} */ (heir || parent).focus({ preventScroll: true });
}

/**
 * Returns a coloured square with the first letter of `name`, which `picture` replaces once that has loaded.
 * @param {string} name
 * @param {string} [picture]
 * @returns {HTMLElement}
 */
export function tile(name, picture) {
  const letters = [...name];
  const made = element('span.tile', element('span', letters[0]?.toUpperCase() ?? '?'));
  made.setAttribute('aria-hidden', 'true');
  const hue = letters.reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
  made.style.setProperty('--hue', String(hue));
  if (!picture) return made;
  const image = Object.assign(new Image(), { alt: '', loading: 'lazy', src: picture });
  image.onload = () => made.classList.add('loaded');
  made.append(image);
  return made;
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  byId('toast').textContent = text;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => (byId('toast').textContent = ''), 2000 + 60 * text.length);
}

/**
 * Runs `action`, and shows its failure in the element `place`, or else briefly above the page.
 * @param {() => unknown} action
 * @param {string} [place]
 */
export async function attempt(action, place) {
  if (place) byId(place).textContent = '';
  try {
    await action();
  } catch (error) {
    const text = sentence(/** @type {Error} */ (error).message);
    if (place) byId(place).textContent = text;
    else toast(text);
  }
}

/**
 * Runs `action`, as attempt() does, for each click on a button or submission of a form.
 * @param {string} id
 * @param {() => unknown} action
 * @param {string} [place]
 */
export function on(id, action, place) {
  byId(id).addEventListener(byId(id) instanceof HTMLFormElement ? 'submit' : 'click', (event) => {
    event.preventDefault();
    if (!(event instanceof MouseEvent && event.detail > 1)) attempt(action, place);
  });
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} yes the button's label
 * @returns {Promise<boolean>}
 */
export function confirmed(title, text, yes) {
  const question = dialog('confirm');
  byId('confirm-title').textContent = title;
  byId('confirm-text').textContent = text;
  byId('confirm-yes').textContent = yes;
  question.returnValue = '';
  question.showModal();
  return new Promise((resolve) => (question.onclose = () => resolve(question.returnValue === 'yes')));
}

/**
 * Copies a field's text, and says so on the button.
 * @param {string} fieldId
 * @param {string} buttonId
 */
export function copyOnClick(fieldId, buttonId) {
  const label = byId(buttonId).textContent;
  on(buttonId, async () => {
    input(fieldId).select();
    await navigator.clipboard.writeText(input(fieldId).value).catch(() => {
      throw new Error('the browser did not allow copying. The text is selected, so press Ctrl+C.');
    });
    byId(buttonId).textContent = 'Copied';
    setTimeout(() => (byId(buttonId).textContent = label), 2000);
  });
}
