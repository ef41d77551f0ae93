/// <reference lib="dom" />

/** What `scripts/bundle-portable.mjs` knows of the two modules that it is bundling for. */
declare const PORTABLE_BUILD: {
  /** The guest's digest, in hexadecimal. */
  guestBuild: string
  /** The size of each compressed file. */
  bytes: { guest: number; host: number }
}
