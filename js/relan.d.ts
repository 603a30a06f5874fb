export interface NetOptions {
  /** The WebSocket class to use. Defaults to the global one. In Node 18 and 20, pass npm's `ws`. */
  WebSocket?: new (url: string) => object;
  /**
   * Host names that need no consent, such as `example.org`, `*.example.org` or `[::1]`. They are matched as
   * text, without the port. With no entries and no `consent`, every host name is allowed.
   */
  allow?: readonly string[];
  /**
   * Called once for each host name that is not in `allow`. The link stays in the connecting state until the
   * answer arrives. Any answer other than `true` refuses the host name.
   */
  consent?: (host: string) => boolean | PromiseLike<boolean>;
}

export interface GuestOptions extends NetOptions {
  /**
   * The values that `gasm.param` returns. In a page, defaults to the fragment and then the query string. An
   * encrypted room's invite is then taken only from the fragment, which no server receives.
   */
  params?: Readonly<Record<string, string | undefined>> | ((name: string) => string | null | undefined);
  /** Receives each line of `gasm.log`, standard output and standard error. Defaults to `console.log`. */
  log?: (line: string) => void;
  /** Additional imports, or a function that returns them. They override this package's imports. */
  imports?: WebAssembly.Imports | ((memory: () => WebAssembly.Memory) => WebAssembly.Imports);
}

/** Options for an application that instantiates the wasm module itself. */
export interface LoaderOptions {
  /** Returns the guest's memory. Not called until the guest first calls an import. */
  memory: () => { readonly buffer: ArrayBufferLike };
  /**
   * Called after a link opens, receives a message or ends. Run any overdue frame here, because timers stall
   * in a hidden tab.
   */
  onActivity?: () => void;
}

export interface Net {
  /** The import module `gasm:net`. */
  readonly imports: {
    open(url: number, length: number): number;
    state(connection: number): number;
    send(connection: number, data: number, length: number): number;
    recv(connection: number, buffer: number, capacity: number): number;
    close(connection: number): void;
  };
  /** Returns the value of `relan.closed.N` or `relan.buffered.N`, for your own `gasm.param`. */
  param(name: string): string | undefined;
  /** Closes every link, refuses new ones, and waits up to a second for queued messages to be sent. */
  close(): Promise<void>;
}

export interface Imports {
  /** The modules `gasm`, `gasm:net` and `wasi_snapshot_preview1`, and those of the option `imports`. */
  readonly imports: WebAssembly.Imports;
  /** Frames per second, as last set by the guest. Initially 60. */
  readonly frameRate: number;
  /** The code that the guest passed to `proc_exit`. That import throws after storing the code. */
  readonly exitCode: number | undefined;
  /** Logs any unfinished line, and closes the links as `Net.close()` does. */
  close(): Promise<void>;
}

export type Ending =
  | { reason: 'stopped' }
  | { reason: 'exit'; code: number }
  | { reason: 'trap'; error: unknown };

export interface Guest {
  readonly exports: WebAssembly.Exports;
  /** Resolves with how the guest ended, after its links have closed. Never rejects. */
  readonly ended: Promise<Ending>;
  /** Calls `gasm_exit`, closes the links and returns `ended`. Calling it again is harmless. */
  stop(): Promise<Ending>;
}

/** A string is a URL, which in a page may be relative. Node also reads `file:` URLs. */
export type Source = ArrayBuffer | ArrayBufferView | Response | URL | string | WebAssembly.Module;

/**
 * Starts a guest (a wasm module with gasm's ABI) and runs its frames. Rejects if the module cannot be loaded
 * or is not a guest, or if its `gasm_init` returns nonzero.
 */
export function runGuest(source: Source | PromiseLike<Source>, options?: GuestOptions): Promise<Guest>;

/** Creates the imports that `runGuest()` supplies, without running anything. */
export function createImports(options: GuestOptions & LoaderOptions): Imports;

/** Creates only the `gasm:net` imports. */
export function createNet(options: NetOptions & LoaderOptions): Net;
