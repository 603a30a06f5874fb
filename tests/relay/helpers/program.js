import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';

import { Changes } from './wait.js';

// relan refuses a RELAN_ variable that it does not know, such as those that configure the tests.
const inherited = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('RELAN_')));

// A child process with its captured output.
export class Program {
  stdout = '';
  stderr = '';

  #changes = new Changes();
  #child;
  #status;

  constructor([program, ...args], env) {
    this.#child = spawn(program, args, {
      stdio: ['ignore', 'pipe', 'pipe'],
      env: { ...inherited(), PATH: `${process.env.PATH}:/usr/sbin`, ...env },
    });
    for (const stream of ['stdout', 'stderr']) {
      this.#child[stream].setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
        this.#changes.notify();
      });
    }
    this.#child.on('error', (error) => (this.stderr += `${error.message}. scripts/test sets it up.\n`));
    this.#child.on('close', (code, signal) => {
      this.#status = signal ?? code;
      this.#changes.notify();
    });
  }

  // Waits for `pattern` in the output at or after offset `from`, and returns the match.
  async logged(pattern, from = 0, stream = 'stderr') {
    const match = () => pattern.exec(this[stream].slice(from));
    await this.#changes.until(`${pattern} in the log`, () => match() || !this.isRunning);
    assert.match(this[stream].slice(from), pattern);
    return match();
  }

  get pid() {
    return this.#child.pid;
  }

  get isRunning() {
    return this.#status === undefined;
  }

  signal(name) {
    this.#child.kill(name);
  }

  // Returns the exit code, or the name of the signal that killed the process.
  async exited() {
    await this.#changes.until('the program to exit', () => !this.isRunning);
    // UBSan can report an error and continue, which the exit code would not show.
    assert.doesNotMatch(this.stderr, /runtime error:|Sanitizer/);
    return this.#status;
  }
}

// Starts a process that is stopped when test `t` ends.
export function startProgram(t, command, env) {
  const program = new Program(command, env);
  t.after(() => program.signal('SIGKILL'));
  return program;
}
