import { CircleDot, FileInput } from 'lucide-preact'
import type { VNode } from 'preact'
import { Editor } from '../ui/editor'

const HOW_TO_RECORD = `const sandbox = createSandbox({ tools, record: true })
await sandbox.run(script)
await writeFile('run.recording', await sandbox.recording())`

/** What the page shows until a recording is open. */
export function Welcome(): VNode {
  return (
    <div class="welcome">
      <section>
        <CircleDot />
        <h2>Record a run here</h2>
        <p>
          A recording holds all that a script did not compute itself: what its tools answered, its files, the clock,
          random numbers and approvals.
        </p>
        <p>
          Press <b>Record a run</b> for a sample, or run any script in <a href="#policy">the shop</a>.
        </p>
      </section>
      <section>
        <FileInput />
        <h2>Or bring one from your application</h2>
        <p>Save it like this, and drop the file on this page. It stays in this tab.</p>
        <Editor label="How to record" syntax="javascript" text={HOW_TO_RECORD} />
      </section>
    </div>
  )
}
