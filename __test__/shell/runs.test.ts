import { createSandbox, restoreSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { loadTable } from '../support/cases.mjs'
import { deferred, key, shell } from '../support/helpers'

/** Runs scripts in turn in one sandbox, and gives the last result. */
async function last(...scripts: string[]) {
  const sandbox = createSandbox()
  for (const script of scripts.slice(0, -1)) await sandbox.run(script, shell)
  return sandbox.run(scripts.at(-1)!, shell)
}

describe('from run to run', () => {
  test('variables, functions and the directory last, even after exit', async () => {
    const { stdout } = await last('x=1; declare -A m=([k]=v); f() { echo "$x ${m[k]} $PWD"; }; cd /tmp; exit 3', 'f')
    expect(stdout).toBe('1 v /tmp\n')
  })

  test('options, traps, aliases, arguments and descriptors do not', async () => {
    const first = 'set -eu; shopt -s nullglob; trap "echo bye" EXIT; alias a=b; set -- p; exec > out'
    expect((await last(first, 'false; echo z* $u $#; alias')).stdout).toBe('z* 0\n')
  })

  test('a run that is cut short leaves its globals and nothing else', async () => {
    const sandbox = createSandbox()
    const script = 'g=1; f() { local g=2 l=3; sleep 60 & while :; do :; done; } > out; t=4 f'
    expect((await sandbox.run(script, { ...shell, limits: { cpuMs: 50 } })).error?.code).toBe('CPU_LIMIT')
    expect((await sandbox.run('echo "$g|$l|$t|$FUNCNAME"; jobs', shell)).stdout).toBe('1|||\n')
  })

  test('the cwd of one run is for that run alone', async () => {
    const sandbox = createSandbox()
    expect((await sandbox.run('echo $PWD; cd /', { ...shell, cwd: '/tmp' })).stdout).toBe('/tmp\n')
    expect((await sandbox.run('pwd; echo $PWD', shell)).stdout).toBe('/workspace\n/workspace\n')
  })

  test('a script with read-only variables and getopts can run twice', async () => {
    const script = 'set -e; readonly A=1; declare -ra B=(2); getopts v flag -v; echo $A $B $flag'
    expect(await last(script, script)).toMatchObject({ stdout: '1 2 v\n', stderr: '' })
    expect((await last('readonly A=1', 'A=2')).stderr).toContain('A: readonly variable')
    expect((await last('a=(1)', 'declare -A a=([k]=v); echo ${a[k]}')).stdout).toBe('v\n')
  })

  test('a snapshot keeps attributes, bytes and here-documents', async () => {
    const sandbox = createSandbox()
    await sandbox.run("declare -ix n=1; a=([3]=$'\\xff'); declare -A e; f() { cat <<E\n$n\nE\n}; unset HOME", shell)
    const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key })
    expect((await restored.run('declare -p n a e; f; echo ${HOME-unset}', shell)).stdout).toBe(
      `declare -ix n="1"\ndeclare -a a=([3]=$'\\377')\ndeclare -A e\n1\nunset\n`,
    )
  })
})

// Snapshots and `export -f` carry a function as its printed text.
test.each(['words', 'parameters', 'arrays', 'control', 'redirects'])(
  'printed functions read back: %s',
  async (name) => {
    const sandbox = createSandbox()
    for (const { id, steps } of loadTable(`${import.meta.dirname}/language-${name}.cases`)) {
      // These cases cannot stand in a function, or are syntax errors on purpose.
      if (/alias|unfinished|bash only warns/.test(id)) continue
      const script = `w() {\n${steps[0].script}}; text=$(declare -f w); unset w; eval "$text"; [[ $(declare -f w) == "$text" ]]`
      expect((await sandbox.run(script, shell)).output, id).toBe('')
    }
  },
)

describe('a script that does not parse', () => {
  test('runs nothing, and is told where', async () => {
    expect(await last('echo a\nif true; then é; done')).toMatchObject({
      stdout: '',
      exitCode: 2,
      error: { code: 'SYNTAX_ERROR', line: 2, column: 18, message: expect.stringContaining("`done' (expected `fi')") },
    })
  })

  test('is shown the quote that is never closed', async () => {
    expect((await last('echo a\necho "b\necho c')).error).toMatchObject({ line: 2, column: 6 })
  })

  test.each(['( ', '$(', '${a:-', '"$((', 'a[$(', '[[ ! '])('ends quickly however often %s opens', async (opener) => {
    expect((await last(opener.repeat(20_000))).error?.code).toBe('SYNTAX_ERROR')
  })
})

describe('background jobs', () => {
  test('are waited for at the end of a run', async () => {
    expect((await last('(sleep 0.02; echo late) & echo early')).stdout).toBe('early\nlate\n')
  })

  test('are killed if the run fails, but output on its way through a filter arrives', async () => {
    const result = await last('exec > >(tr a-z A-Z); (sleep 600; echo no) & echo said; exit 1')
    expect(result).toMatchObject({ stdout: 'SAID\n', exitCode: 1 })
  })

  test('end with the shell that timeout ends', async () => {
    expect((await last('timeout 0.02 bash -c "sleep 600 & wait"; echo $?')).stdout).toBe('124\n')
  })

  test.each(['for i in 1 2 3; do tool meet & done; wait', 'seq 3 | xargs -P3 -I{} tool meet'])(
    'overlap their calls: %s',
    async (script) => {
      const all = deferred<string>()
      let arrived = 0
      const meet = () => (++arrived === 3 && all.resolve('met'), all.promise)
      expect((await createSandbox({ tools: { meet } }).run(script, shell)).stdout).toBe('met\nmet\nmet\n')
    },
  )

  test('can be counted from a subshell, however many have ended', async () => {
    const script = 'for i in {1..200}; do : & done; sleep 0.01; sleep 9 & echo $(jobs -r | wc -l); kill $!'
    expect((await last(script)).stdout).toBe('1\n')
  })
})

describe('what has no end', () => {
  test.each([
    ['f() { f; f; }; f', 'nesting'],
    ['f() { x=$(f); }; f', 'nesting'],
    ['f() { a=1 f > /dev/null; }; f', 'nesting'],
    ['f() { echo "${u:-$(( $(f) ))}"; }; f', 'nesting'],
    ['f() { for i in 1; do if [[ $(f) ]]; then :; fi; done; }; f', 'nesting'],
    [`e='eval "$e"'; eval "$e"`, 'nesting'],
    ['echo ". ./s" > s; . ./s', 'nesting'],
    ['echo "bash s" > s; bash s', 'nesting'],
    ['echo "env timeout 9 find s -exec bash s \\;" > s; bash s', 'nesting'],
    [`declare -n r='a[r]'; echo $r`, 'nesting'],
    [`p='\${p@P}'; echo \${p@P}`, 'nesting'],
    ['while :; do sleep 600 & done', '4096 jobs'],
    ['f() { f | f & }; f', '4096 jobs'],
  ])('%s ends with an error and keeps the variables', async (script, message) => {
    const sandbox = createSandbox()
    const { error, stateReset } = await sandbox.run(`kept=yes; ${script}`, shell)
    expect(error).toMatchObject({ code: 'SCRIPT_ERROR', message: expect.stringContaining(message) })
    expect(stateReset).toBeFalsy()
    expect((await sandbox.run('echo $kept', shell)).stdout).toBe('yes\n')
  })

  test('a recursion a thousand calls deep is not endless', async () => {
    expect((await last('f() { if (($1)); then f $(($1 - 1)); else echo deep; fi; }; f 1000')).stdout).toBe('deep\n')
  })

  test('a huge brace expansion is refused', async () => {
    expect((await last('echo {1..9999}{1..9999}')).stderr).toContain('brace expansion: more than')
  })
})

describe('a program that is not here', () => {
  test.each([
    ['curl example.com', 'tool --list'],
    ['python3.12 x.py', 'node -e'],
    ['/usr/bin/env perl', 'node -e'],
    ['pip install x', 'Nothing can be installed'],
    ['git status', 'no version control'],
    ['crm.find --id 1', 'write `tool crm.find'],
  ])('%s says what to use', async (script, advice) => {
    const result = await createSandbox({ tools: { 'crm.find': () => 1 } }).run(script, shell)
    expect(result).toMatchObject({ exitCode: 127, stderr: expect.stringContaining(advice) })
  })

  test('help lists those that are, and a script can name one as its interpreter', async () => {
    expect((await last('help')).stdout).toMatch(/^Commands: .*\bawk\b.*\bnode\b.*\bxargs\b/m)
    const script = `printf '#!/usr/bin/env node\\nconsole.log(process.argv[2])' > a
      printf '#!/usr/bin/awk -f\\n{ print $2 }' > b; chmod +x a b; ./a 'x y' | ./b`
    expect((await last(script)).stdout).toBe('y\n')
  })
})
