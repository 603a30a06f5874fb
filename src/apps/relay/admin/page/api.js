// Client for the admin API. The types list only the fields that the page reads; openapi.yaml has all.

/**
 * @typedef {{ id: string, index: number, away: boolean, remote?: string, received: number,
 *   waiting: number }} Member
 * @typedef {{ id: string, name: string, encrypted: boolean, node: string, members: Member[],
 *   stale?: boolean }} Room
 * @typedef {{ id: string, name: string, ip?: string, mac?: string, at: string, by?: string,
 *   existed?: boolean }} Ban
 * @typedef {{ nodes: Node[], refresh?: () => Promise<void> }} Screen DOM nodes, and how to update them.
 */

const TIMEOUT_MS = 15_000;

let signedIn = new AbortController();

/** Returns a signal that aborts at the next sign-out. Work that is then under way must show nothing more. */
export const signOutSignal = () => signedIn.signal;

export function signOut() {
  sessionStorage.clear();
  signedIn.abort();
  signedIn = new AbortController();
}

/** @param {string} text a message of the API, which has no capital and no full stop */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? '' : '.');
}

export class Refused extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(sentence(message));
    this.status = status;
  }
}

/**
 * Calls the API. If the server made a change but could not store it, also dispatches the event "unstored".
 * @param {string} path
 * @param {string} method
 * @param {object} [body]
 * @param {string | null} token
 * @returns {Promise<any>}
 */
export async function api(path, method = 'GET', body = undefined, token = sessionStorage.getItem('token')) {
  const doubt = method === 'GET' ? '' : '. Check whether the change was made before you try again';
  const unanswered = () => {
    throw new Refused(`the server does not answer${doubt}`, 0);
  };
  // A header carries bytes, and fetch() throws for any character that is not one.
  const bearer = String.fromCharCode(...new TextEncoder().encode(token ?? ''));
  const response = await fetch(`api/${path}`, {
    method,
    headers: { 'Content-Type': 'application/json', ...(token && { Authorization: `Bearer ${bearer}` }) },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(unanswered);
  const text = await response.text().catch(unanswered);
  let answer = null;
  try {
    if (text || !response.ok) answer = JSON.parse(text);
  } catch {
    // Status 0, so that a proxy's 401 or 404 is not taken for the server's.
    throw new Refused(`a proxy answered in place of the server, with HTTP ${response.status}${doubt}`, 0);
  }
  const { ok, status } = response;
  if (!ok) throw new Refused(answer?.error ?? `the server answered ${status}`, status);
  if (method !== 'GET' && answer?.warning) dispatchEvent(new Event('unstored'));
  return answer;
}
