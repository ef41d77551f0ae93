// The host folders behind mounts, as `crates/wasm/src/folders.rs` asks for them.

import { compose, type Message } from './wire'

/** Answers a question with `{ Ok }`, or with `{ Err }`, which is a code of Node's and a message. It never throws. */
export type Folders = (question: string) => Message

/** The folders of a browser. */
export const noFolders: Folders = () => compose({ Err: ['ENOSYS', 'a browser has no host folders'] })
