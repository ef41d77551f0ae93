// What a large OpenAPI document costs: node bench/openapi.mjs. Each figure is from a new process, and no request is sent.

import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { githubDocument } from '../__test__/support/github-api.mjs'
import { row, section } from './table.mjs'
import { format, time } from './timing.mjs'

async function measure() {
  const text = githubDocument()
  const { createSandbox } = await import('sandkeep')
  let tools, sandbox
  const importing = await time(async () => (tools = (await import('sandkeep/openapi')).fromOpenApi(text)))
  return {
    [`Importing ${Object.keys(tools).length} operations from ${format(text.length / 1e6)} MB of JSON`]: importing,
    'Creating a sandbox with them, and describing it': await time(() =>
      (sandbox = createSandbox({ tools })).describe(),
    ),
    'Its first `searchTools`': await time(() => sandbox.run('await searchTools("create an issue")')),
  }
}

if (process.argv[2] === 'once') console.log(JSON.stringify(await measure()))
else {
  githubDocument()
  const runs = Array.from({ length: 3 }, () =>
    JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), 'once'])),
  )
  section("GitHub's OpenAPI document")
  for (const title of Object.keys(runs[0]))
    row(
      title,
      runs.map((run) => run[title]),
    )
}
