export interface NetOptions {
  /** The class to connect with. The default is the global one; in Node 18 and 20, give that of npm's `ws`. */
  WebSocket?: new (url: string) => object;
  /**
   * Hosts that need no consent, such as `example.org`, `*.example.org` or `[::1]`. They are matched as text,
   * with no port. With no entries and no `consent`, every host is allowed.
   */
  allow?: readonly string[];
  /** Is asked once about each other host, while the link stays connecting. Anything but `true` is a no. */
  consent?: (host: string) => boolean | PromiseLike<boolean>;
}

export interface GuestOptions extends NetOptions {
  /** What `gasm.param` gives. In a page the default is the query string. */
  params?: Readonly<Record<string, string | undefined>> | ((name: string) => string | null | undefined);
  /** Takes each line of `gasm.log`, standard output and standard error. The default is `console.log`. */
  log?: (line: string) => void;
  /** Further imports, which win over ours, or a function that makes them. */
  imports?: WebAssembly.Imports | ((memory: () => WebAssembly.Memory) => WebAssembly.Imports);
}

/** What a port with a loader of its own supplies. */
export interface LoaderOptions {
  /** Gives the guest's memory. It is first called when the guest calls an import. */
  memory: () => { readonly buffer: ArrayBufferLike };
  /** Is called after a link opens, gets a message or ends. Run an overdue frame here: hidden tabs need it. */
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
  /** The values of `relan.closed.N` and `relan.buffered.N`, for a `gasm.param` of your own. */
  param(name: string): string | undefined;
  /** Closes every link for good, and waits up to a second for what they have queued. */
  close(): Promise<void>;
}

export interface Imports {
  /** The modules `gasm`, `gasm:net` and `wasi_snapshot_preview1`, and those of the option `imports`. */
  readonly imports: WebAssembly.Imports;
  /** Frames a second, as the guest last set it. It starts as 60. */
  readonly frameRate: number;
  /** What the guest gave to `proc_exit`, which then throws. */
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
  /** Tells how the guest ended, once its links are closed. It never rejects. */
  readonly ended: Promise<Ending>;
  /** Calls `gasm_exit`, closes the links and gives `ended`. Repeating it is harmless. */
  stop(): Promise<Ending>;
}

/** A string is a URL, which in a page may be relative. Node also reads `file:` URLs. */
export type Source = ArrayBuffer | ArrayBufferView | Response | URL | string | WebAssembly.Module;

/**
 * Starts a gasm guest and runs its frames. It rejects if the module cannot be loaded, is no guest, or its
 * `gasm_init` gives other than 0.
 */
export function runGuest(source: Source | PromiseLike<Source>, options?: GuestOptions): Promise<Guest>;

/** Makes the imports that `runGuest()` supplies, and runs nothing. */
export function createImports(options: GuestOptions & LoaderOptions): Imports;

/** Makes `gasm:net` alone. */
export function createNet(options: NetOptions & LoaderOptions): Net;
