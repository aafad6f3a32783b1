// What the router and a screen give each other. Only `tsc` reads this file.

/** The address `#/section/name?query`, for the screen that shows it. */
export interface Route {
  /** Empty if the address names only a section. */
  name: string;
  query: URLSearchParams;
  /** Aborts when the reader leaves the screen. */
  signal: AbortSignal;
  /** Shows another address, in place of this one in the browser's history. */
  redirect: (address: string) => void;
}

export interface Screen {
  node: HTMLElement;
  /** The screen's own shortcuts, by their key in lower case. */
  keys?: Record<string, (() => void) | undefined>;
}
