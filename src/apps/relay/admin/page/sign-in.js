// Signs in with the admin token, or with OpenID Connect's code flow and PKCE. Tokens are kept per tab.
import { Refused, api, signOutSignal } from './api.js';
import { button, field, form, h } from './dom.js';

/** @typedef {{ auth: string, issuer: string, client_id: string, token?: boolean }} Config */

const HERE = location.origin + location.pathname;
const PROVIDER_TIMEOUT_MS = 10_000;

/** @type {Config | undefined} */
let knownConfig;

/** Asks the server once, so that the sign-in screen still works while the server is down. */
async function signInConfig() {
  return (knownConfig ??= /** @type {Config} */ (await api('config')));
}

/** @param {ArrayBuffer | Uint8Array} data */
function base64url(data) {
  const text = btoa(String.fromCharCode(...new Uint8Array(data)));
  return text.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

const secret = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

/**
 * @param {string} url
 * @param {Record<string, string>} [values] to post
 */
async function askProvider(url, values) {
  const post = values && { method: 'POST', body: new URLSearchParams(values) };
  const signal = AbortSignal.timeout(PROVIDER_TIMEOUT_MS);
  const response = await fetch(url, { ...post, signal }).catch(() => {
    // A browser hides the cause, and an error page without CORS headers looks the same as no answer.
    throw new Error(`The provider is down, or does not allow the origin ${location.origin}.`);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (answer?.error) throw new Error(`The provider refused: ${answer.error_description ?? answer.error}`);
  throw new Error(`The provider is not working: it answered HTTP ${response.status}. Try again later.`);
}

/** @param {Config} config */
function discover(config) {
  return askProvider(`${config.issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
}

/** @param {Config} config */
async function goToProvider(config) {
  if (!crypto.subtle) throw new Error('Signing in needs https://, or this page on localhost.');
  const [state, verifier] = [secret(), secret()];
  sessionStorage.setItem('attempt', JSON.stringify({ state, verifier, place: location.hash }));
  const url = new URL((await discover(config)).authorization_endpoint);
  const values = {
    response_type: 'code',
    client_id: config.client_id,
    redirect_uri: HERE,
    scope: 'openid profile email',
    state,
    code_challenge: base64url(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(verifier))),
    code_challenge_method: 'S256',
  };
  for (const [name, value] of Object.entries(values)) url.searchParams.set(name, value);
  location.assign(url);
  return '';
}

/** @param {string} token */
async function use(token) {
  const signedOut = signOutSignal();
  await api('me', 'GET', undefined, token);
  if (!signedOut.aborted) sessionStorage.setItem('token', token);
}

/** @param {string} token */
async function useTyped(token) {
  await use(token).catch((error) => {
    // The field hides the token, so the user cannot see what a chat program or an editor has added.
    const [odd] = token.match(/[^!-~]|^["'<`]/u) ?? [];
    if (!odd || error.status !== 401) throw error;
    const code = odd.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    throw new Error(`The token is refused. It has ${odd} (U+${code}). Paste it without quotes or spaces.`);
  });
  return '';
}

/**
 * Exchanges a grant for tokens, and keeps the one that the relay accepts.
 * Some providers put the roles into the access token, and others into the ID token.
 * @param {Record<string, string>} grant
 */
async function redeem(grant) {
  const signedOut = signOutSignal();
  const config = await signInConfig();
  const place = (await discover(config)).token_endpoint;
  if (new URL(place).origin !== new URL(config.issuer).origin) {
    throw new Error(`The provider's token endpoint, ${place}, must have the same origin as its issuer.`);
  }
  const tokens = await askProvider(place, { client_id: config.client_id, ...grant });
  if (signedOut.aborted) return;
  if (tokens.refresh_token) sessionStorage.setItem('refresh', tokens.refresh_token);
  if (tokens.access_token.split('.').length !== 3) return use(tokens.id_token);
  await use(tokens.access_token).catch((error) => {
    if (!tokens.id_token || !(error instanceof Refused) || error.status !== 401) throw error;
    return use(tokens.id_token);
  });
}

/** Completes the sign-in if the provider has just redirected here. */
export async function finishSignIn() {
  const query = new URLSearchParams(location.search);
  if (!query.has('state')) return;
  const attempt = JSON.parse(sessionStorage.getItem('attempt') ?? '{}');
  sessionStorage.removeItem('attempt');
  history.replaceState(null, '', HERE + (attempt.place ?? ''));
  if (query.get('state') !== attempt.state) throw new Error('That sign-in did not start here. Try again.');
  const code = query.get('code');
  if (!code) throw new Error(`The provider refused: ${query.get('error_description') ?? query.get('error')}`);
  const grant = { grant_type: 'authorization_code', code, code_verifier: attempt.verifier };
  await redeem({ ...grant, redirect_uri: HERE });
}

/** Renews an expired token. On failure, signs the tab out. */
export async function renew() {
  const token = sessionStorage.getItem('refresh');
  sessionStorage.clear();
  if (!token) throw new Error('The server no longer accepts your token. Sign in again.');
  await redeem({ grant_type: 'refresh_token', refresh_token: token });
}

/** @returns {Promise<import('./api.js').Screen>} */
export async function signInScreen() {
  const config = await signInConfig();
  const hasToken = config.auth === 'token' || config.token;
  const byToken = form('form.stack', (data) => useTyped(String(data.get('token')).trim()),
    field('Admin token', 'token',
      { type: 'password', required: true, autofocus: true, autocomplete: 'current-password' }),
    h('button.primary', {}, 'Sign in'));
  const byProvider = config.auth === 'oidc' &&
    button(`Sign in at ${new URL(config.issuer).host}`, () => goToProvider(config));
  return { nodes: [h('div.card.narrow.stack', {}, h('h1', {}, 'Sign in'), byProvider, hasToken && byToken)] };
}
