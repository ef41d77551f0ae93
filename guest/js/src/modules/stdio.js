'use strict'
// The standard streams, for other built-in modules.

/** The next bytes of standard input, or `null` at its end. */
exports.readStdin = () => new Promise((resolve) => native.read((bytes) => resolve(bytes.length > 0 ? bytes : null)))

/** Up to `most` of the unread bytes of standard input. */
exports.readStdinSync = (most = Infinity) => native.readNow(most)

/** Writes a string or a `Uint8Array`. */
exports.write = native.write
