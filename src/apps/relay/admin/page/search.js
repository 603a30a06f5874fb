// The search boxes of the lists.
import { h } from './dom.js';

/**
 * @param {string} label
 * @param {() => void} [onchange] called before the screen is refreshed
 */
export function searchBox(label, onchange) {
  const oninput = () => {
    onchange?.();
    dispatchEvent(new Event('refresh'));
  };
  const input = h('input', { type: 'search', placeholder: label, 'aria-label': label, oninput });
  return /** @type {HTMLInputElement} */ (input);
}

/**
 * Returns the bits that all addresses of a network share, after "4" or "6" for the IP version.
 * @param {string} text an address, or a CIDR network
 * @returns {string | undefined} undefined for any other text
 */
function prefixOf(text) {
  const [host, length] = text.replace(/^::ffff:(?=[\d.]+$)|[[\]]/gi, '').split('/');
  /** @type {(version: number, parts: number[], width: number) => string} */
  const bits = (version, parts, width) => {
    const all = parts.map((part) => part.toString(2).padStart(width, '0')).join('');
    return version + all.slice(0, Number(length || all.length));
  };
  if (length && !/^\d+$/.test(length)) return undefined;
  if (/^\d+(\.\d+){3}$/.test(host)) {
    const parts = host.split('.').map(Number);
    return parts.every((part) => part < 256) ? bits(4, parts, 8) : undefined;
  }
  if (!host.includes(':') || !URL.canParse(`http://[${host}]`)) return undefined;
  const halves = new URL(`http://[${host}]`).hostname.slice(1, -1).split('::');
  const [head, tail = []] = halves.map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  return bits(6, groups.map((group) => parseInt(group, 16)), 16);
}

/**
 * Returns a test of whether a record matches a search. Case is ignored. An address or a network also matches
 * every network that it overlaps, and a MAC address matches however it is punctuated.
 * @param {string} search
 * @returns {(record: { texts: string[], addresses: (string | undefined)[], mac?: string }) => boolean}
 */
export function matcher(search) {
  const wanted = search.trim().toLowerCase();
  const prefix = prefixOf(wanted);
  const overlaps = (/** @type {string | undefined} */ address) => {
    const other = prefix && address && prefixOf(address);
    return Boolean(prefix && other && (prefix.startsWith(other) || other.startsWith(prefix)));
  };
  const digits = wanted.replace(/[-:.]/g, '');
  return ({ texts, addresses, mac }) =>
    [...texts, ...addresses, mac].some((text) => text?.toLowerCase().includes(wanted)) ||
    addresses.some(overlaps) ||
    (!prefix && digits.length >= 6 && Boolean(mac?.replaceAll(':', '').includes(digits)));
}
