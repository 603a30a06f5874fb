/**
 * Returns a URL's host name as gasm parses it, or '' if a WebSocket would parse a different one. A WebSocket
 * treats a backslash as the end of the host name, and skips extra slashes before the host name.
 * @param {string} url
 */
function hostOf(url) {
  const [authority] = url.slice(url.indexOf('://') + 3).split(/[/?#]/, 1);
  if (/[\\\t\r\n]/.test(authority)) return '';
  const hostAndPort = authority.slice(authority.lastIndexOf('@') + 1);
  const host = hostAndPort.startsWith('[')
    ? hostAndPort.slice(0, hostAndPort.indexOf(']') + 1)
    : hostAndPort.split(':', 1)[0];
  let end = host.length;
  while (host[end - 1] === '.') end--;
  return host.slice(0, end).toLowerCase();
}

/**
 * @param {string} entry
 * @param {string} host
 */
function matches(entry, host) {
  if (!entry.startsWith('*.')) return entry === host && entry !== '*';
  return host.endsWith(entry.slice(1)) && host.length >= entry.length;
}

// Decides which host names a guest may connect to: those on the allow list, and those that the player
// accepts.
export class Permission {
  #allow;
  #consent;
  /** @type {Map<string, boolean | Promise<boolean>>} */
  #answers = new Map();

  /** @param {import('./relan.js').NetOptions} options */
  constructor({ allow = [], consent }) {
    if (!Array.isArray(allow)) throw new TypeError('relan: the option `allow` must be an array of hosts');
    // Without this check, `consent: false` would count as no `consent`, which allows every host name.
    if (consent !== undefined && typeof consent !== 'function') {
      throw new TypeError('relan: the option `consent` must be a function');
    }
    this.#allow = allow.map((entry) => entry.toLowerCase());
    this.#consent = consent;
  }

  /**
   * Returns whether the URL is allowed, or a promise of that while the player has not answered.
   * @param {string} url
   * @returns {boolean | Promise<boolean>}
   */
  check(url) {
    const consent = this.#consent;
    if (this.#allow.length === 0 && !consent) return true;
    const host = hostOf(url);
    if (host === '') return false;
    if (this.#allow.some((entry) => matches(entry, host))) return true;
    if (!consent) return false;
    return this.#answers.get(host) ?? this.#ask(consent, host);
  }

  /**
   * @param {NonNullable<import('./relan.js').NetOptions['consent']>} consent
   * @param {string} host
   */
  #ask(consent, host) {
    // Defer the consent callback until the guest's call has returned.
    const question = Promise.resolve(host)
      .then(consent)
      .catch((error) => console.error(`relan: the question about ${host} failed, so it is refused:`, error))
      .then((answer) => {
        this.#answers.set(host, answer === true);
        return answer === true;
      });
    this.#answers.set(host, question);
    return question;
  }
}
