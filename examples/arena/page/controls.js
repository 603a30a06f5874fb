// Converts keyboard, mouse, touch and gamepad input to the game's input word.

/** @typedef {import('./view.js').Place} Place */

/** @type {Record<string, Place>} */
const DIRECTIONS = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  KeyA: [-1, 0], KeyD: [1, 0], KeyW: [0, -1], KeyS: [0, 1],
};
const DASH = 1 << 16;
// A dash press is held for this many ticks, so that a press between two frames is not lost.
const DASH_TICKS = 4;
// The distance in pixels for full thrust: from the comet to the mouse, or from where a touch began.
const FULL_PULL = 40;
const DEAD_ZONE = 0.2;

export class Controls {
  /** @type {Place} The position of the player's comet on the canvas. */
  comet = [0, 0];

  /** @type {Set<string>} */
  #held = new Set();
  /** @type {{ id: number, at: Place, anchor: Place | undefined } | undefined} */
  #pointer;
  #dashing = 0;

  /**
   * @param {HTMLElement} canvas
   * @param {HTMLElement} dashButton
   */
  constructor(canvas, dashButton) {
    addEventListener('keydown', (event) => this.#press(event));
    addEventListener('keyup', (event) => this.#held.delete(event.code));
    // A page without focus receives no release events.
    addEventListener('blur', () => {
      this.#held.clear();
      this.#pointer = undefined;
    });
    dashButton.addEventListener('pointerdown', () => this.#dash());
    canvas.addEventListener('mousedown', (event) => event.button === 2 && this.#dash());
    canvas.addEventListener('contextmenu', (event) => event.preventDefault());
    canvas.addEventListener('pointerdown', (event) => {
      if (this.#pointer) return this.#dash();
      canvas.setPointerCapture(event.pointerId);
      /** @type {Place} */
      const at = [event.offsetX, event.offsetY];
      this.#pointer = { id: event.pointerId, at, anchor: event.pointerType === 'touch' ? at : undefined };
    });
    canvas.addEventListener('pointermove', (event) => {
      if (event.pointerId === this.#pointer?.id) this.#pointer.at = [event.offsetX, event.offsetY];
    });
    canvas.addEventListener('lostpointercapture', (event) => {
      if (event.pointerId === this.#pointer?.id) this.#pointer = undefined;
    });
  }

  read() {
    const pulls = [...this.#held].map((code) => DIRECTIONS[code]);
    if (this.#pointer) {
      const { at, anchor = this.comet } = this.#pointer;
      pulls.push([(at[0] - anchor[0]) / FULL_PULL, (at[1] - anchor[1]) / FULL_PULL]);
    }
    for (const pad of navigator.getGamepads?.() ?? []) {
      if (pad?.mapping !== 'standard') continue;
      if (Math.hypot(pad.axes[0], pad.axes[1]) > DEAD_ZONE) pulls.push([pad.axes[0], pad.axes[1]]);
      if (pad.buttons[0].pressed) this.#dash();
    }
    const [x, y] = pulls.reduce((sum, pull) => [sum[0] + pull[0], sum[1] + pull[1]], [0, 0]);
    const scale = 127 / Math.max(1, Math.hypot(x, y));
    const dash = this.#dashing-- > 0 ? DASH : 0;
    return (Math.round(x * scale) & 255) | ((Math.round(y * scale) & 255) << 8) | dash;
  }

  #dash() {
    this.#dashing = DASH_TICKS;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const typing = event.target instanceof HTMLInputElement && !event.target.readOnly;
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.code === 'Space') this.#dash();
    else if (event.code in DIRECTIONS) this.#held.add(event.code);
    else return;
    event.preventDefault();
  }
}
