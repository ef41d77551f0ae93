// One visit to the playground in Chromium. The tests share the page, since loading it is most of their cost.

import { strFromU8, unzipSync } from 'fflate'
import { createSandbox, replay } from 'sandkeep'
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import { salesCsv } from '../../playground/src/run/sales'
import { openSite, PATIENCE_MS } from './site'

vi.setConfig({ testTimeout: 3 * PATIENCE_MS, hookTimeout: 3 * PATIENCE_MS })

const MARKUP = '<img src="http://127.0.0.1/x" onerror="document.title=1"><b>bold</b>'

let site: Awaited<ReturnType<typeof openSite>>

const eventually = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: PATIENCE_MS })

beforeAll(async () => void (site = await openSite()))
afterAll(() => site?.close())

afterEach(async () => {
  expect(site.errors.splice(0)).toEqual([])
  expect(site.requests.filter((url) => !url.startsWith(site.url) && !/^(data|blob):/.test(url))).toEqual([])
  expect(await site.page.locator('img[onerror]').count()).toBe(0)
})

test('it shows the download, offers another try if that fails, and keeps a click made meanwhile', async () => {
  const { page, button } = site
  const isModule = (url: URL) => url.pathname.endsWith('.bin')
  await page.route(isModule, (route) => route.fulfill({ status: 503 }))
  await page.goto(site.url)
  await page.getByRole('alert').getByText('503').waitFor()

  let release!: () => void
  const released = new Promise<void>((resolve) => (release = resolve))
  await page.route(isModule, (route) => released.then(() => route.continue()))
  await button('Try again').click()
  await page.getByRole('progressbar', { name: 'Downloading the sandbox' }).waitFor()
  await button('A tool piped to jq').click()
  await page.getByText('Waiting for the download').waitFor()
  release()

  expect(JSON.parse(await site.output())).toMatchObject({ disputes: expect.any(Number), largest: {} })
  expect(await page.getByRole('progressbar').count()).toBe(0)
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(false)
  expect(site.errors.splice(0).filter((error) => !error.includes('503'))).toEqual([])
  await page.unrouteAll()
})

describe('scripts', () => {
  test('the 50 MB CSV gives the right answer in a few hundred bytes', async () => {
    const csv = salesCsv(50_000_000)
    const byProduct = new Map<string, number>()
    let northCents = 0
    for (const [, product, region, qty, cents] of strFromU8(csv).matchAll(/(product-\d+),(\w+),(\d+),(\d+)/g)) {
      byProduct.set(product, (byProduct.get(product) ?? 0) + +qty * +cents)
      if (region === 'north') northCents += +qty * +cents
    }
    const top = [...byProduct.values()].toSorted((a, b) => b - a).slice(0, 3)
    const bytes = async (label: string) => Number(await site.shown(label).locator('data').getAttribute('value'))

    await site.button('50 MB of CSV').click()
    const output = await site.output()
    expect(output.match(/(?<=\$)[\d,]+\d/g)).toEqual(
      top.map((cents) => Math.round(cents / 100).toLocaleString('en-US')),
    )
    expect(await bytes('Processed')).toBeGreaterThanOrEqual(csv.length)
    expect(await bytes('Returned')).toBe(Buffer.byteLength(output))

    await site.type('cd /tmp')
    await site.button('The same file in awk').click()
    expect(await site.output()).toMatch(new RegExp(`north .*\\$${(northCents / 1e8).toFixed(2)} million`))
    await site.type('cd')
  })

  test('examples hand back a workbook and a picture', async () => {
    await site.button('SQL to a workbook').click()
    expect(await site.output()).toContain('customers')
    const { bytes } = await site.download(site.button('Download cities.xlsx', site.panel('Result')))
    expect(Object.keys(unzipSync(bytes))).toContain('xl/workbook.xml')

    await site.button('A chart from a log').click()
    const picture = site.page.getByRole('img', { name: 'errors.svg' })
    await eventually(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0)
  })

  test('an endless loop leaves the page responsive and the files whole', async () => {
    const { button, panel, page } = site
    await button('An endless loop').click()
    expect(await site.output()).toContain('CPU_LIMIT')

    await page.getByLabel('CPU limit').selectOption('120000')
    await site.run("fs.writeFileSync('second.txt', 'also whole'); console.log('spinning'); for (;;) {}")
    await site.shown('Output so far').getByText('spinning').waitFor()
    // All of this happens while it spins: it ends as stopped, and not at its limit.
    await button('survivor.txt').click()
    expect(await site.shown('Content').innerText()).toBe('Written before the loop, and still here.\n')
    await page.keyboard.press('Escape')
    await button('Stop', panel('Script')).click()
    expect(await site.output()).toContain('ABORTED')

    expect((await site.download(button('Download second.txt'))).bytes.toString()).toBe('also whole')
  })

  test('what a script prints stays text', async () => {
    await site.run(`console.log(${JSON.stringify(MARKUP)}, '\\x1b[2J\\u202e')`)
    expect((await site.output()).trim()).toBe(`${MARKUP} \\u001b[2J\\u202e`)

    await site.type('clear')
    await site.type(String.raw`printf 'kept\n\e[2J\e]0;title\a\rover<b>\n'`)
    await eventually(async () => (await site.screen()).slice(1)).toEqual([
      'kept',
      String.raw`\u001b[2J\u001b]0;title\u0007\u000dover<b>`,
    ])
  })
})

describe('the shell', () => {
  test('keeps its state and status, and waits for the rest of a command', async () => {
    for (const line of ['clear', 'x=7; false', 'for n in $? 2; do', 'echo "$n:$x"; done']) await site.type(line)
    await eventually(site.screen).toEqual(['$ x=7; false', '$ for n in $? 2; do', '> echo "$n:$x"; done', '1:7', '2:7'])
    await site.page.keyboard.press('ArrowUp')
    expect(await site.page.getByRole('textbox', { name: 'Command' }).inputValue()).toBe('echo "$n:$x"; done')
  })

  test('stops a command on Ctrl+C', async () => {
    await site.type('echo begun; while :; do :; done')
    await eventually(site.screen).toContain('begun')
    await site.page.keyboard.press('Control+c')
    await site.type('echo "$x again"')
    await eventually(site.screen).toContain('7 again')
    expect((await site.screen()).join('\n')).toContain('ABORTED')
  })
})

describe('files', () => {
  test('a dropped file can be worked on, and the result found and downloaded', async () => {
    const { button, panel } = site
    await site.drop(panel('Files'), 'my näme.txt', 'b\na\n')
    await button('my näme.txt').waitFor()
    await site.type('mkdir out; sort my*.txt > out/sorted.txt')
    await button('out').click()
    const { name, bytes } = await site.download(button('Download sorted.txt'))
    expect([name, bytes.toString()]).toEqual(['sorted.txt', 'a\nb\n'])

    await site.type('rm -r out')
    await button('my näme.txt').waitFor()
  })

  test('a chosen file comes back byte for byte, and a page is previewed as text', async () => {
    const content = Buffer.from(Array.from({ length: 70_000 }, (_, index) => index % 256))
    await site.choose('Add files', 'data.bin', content)
    expect((await site.download(site.button('Download data.bin'))).bytes.equals(content)).toBe(true)

    await site.choose('Add files', 'page.html', MARKUP)
    await site.button('page.html').click()
    expect(await site.shown('Content').innerText()).toBe(MARKUP)
    await site.button('Close').click()
  })
})

describe('the shop', () => {
  const rows = () => site.panel('Calls').getByRole('listitem')
  const states = () => rows().locator('.badge').allTextContents()
  const effects = () => site.panel('Calls').getByRole('status').innerText()

  beforeAll(() => site.goTo('Policy'))

  test('allows, denies with the reason, and pauses until a call is approved', async () => {
    await site.button('Refund damaged orders').click()
    await eventually(states).toEqual(['allowed', 'allowed', 'denied', 'paused'])
    expect(await rows().nth(2).innerText()).toMatch(/CONSTRAINT_VIOLATED.*cents is 129000/)
    await eventually(effects).toBe('In the shop: $24.00 refunded.')

    await site.button('Approve').press('Enter')
    await eventually(states).toEqual(['allowed', 'allowed', 'denied', 'approved'])
    expect(await site.output()).toContain('Brass lamp: Refunded $180.00')
    await eventually(effects).toBe('In the shop: $204.00 refunded.')
  })

  test('does not make a call that is refused', async () => {
    await site.button('A ticket hijacks the agent').click()
    await rows().getByText('untrusted from tickets.read').waitFor()
    await site.button('Refuse').click()
    await eventually(states).toEqual(['allowed', 'allowed', 'allowed', 'refused', 'denied'])
    await eventually(effects).toBe('In the shop: 1 mail sent.')
  })

  test('follows an edited policy', async () => {
    await site.button('Run out of budget').click()
    await eventually(states).toEqual(['denied', 'allowed', 'allowed', 'denied'])

    await site.write('Policy', '[{ "pattern": "coupons.create", "maxCalls": 3 }]')
    await site.button('Apply and run').click()
    await eventually(states).toEqual(['allowed', 'allowed', 'allowed', 'denied'])
    expect(await rows().last().innerText()).toContain('BUDGET_EXHAUSTED')
  })

  test.each([
    ['[{ "pattern": ', /not valid JSON/],
    ['{}', /would grant every tool/],
    ['{ "capabilites": [] }', /Unknown key "capabilites"/],
    ['[{ "pattern": "refnud" }]', /refnud/],
  ])('names the mistake in %s, and runs nothing', async (policy, message) => {
    await site.write('Policy', policy)
    await site.panel('Policy').getByRole('status').getByText(message).waitFor()
    await site.button('Apply and run').click()
    expect(await site.panel('Result').getByRole('alert').innerText()).toMatch(message)
    expect(await states()).toEqual([])
    await site.button('Reset the policy').click()
  })
})

describe('recordings', () => {
  const kinds = () => site.panel('Timeline').locator('.badge').allTextContents()

  async function replayedOutput() {
    await site.button('Replay with the tools off').click()
    return site.shown('Replayed output').innerText()
  }

  test('a run replays with the tools off, here and on Node', async () => {
    await site.goTo('Policy')
    await site.run('return `${Math.random()} ${Date.now()} ${await refund({ order: "A-101", cents: 700 })}`')
    const live = await site.output()
    expect(live).toMatch(/^0\.\d+ \d+ Refunded \$7\.00$/)

    await site.goTo('Open the recording')
    await eventually(kinds).toEqual(['run', 'call', 'result', 'end'])
    expect(await replayedOutput()).toBe(live)
    const { bytes } = await site.download(site.button('Download shop.recording'))
    expect((await replay(bytes)).map(({ output }) => output)).toEqual([live])

    await site.goTo('Policy')
    expect(await site.panel('Calls').getByRole('status').innerText()).toBe('In the shop: $7.00 refunded.')
  })

  test('the sample can be stepped through', async () => {
    await site.goTo('Replay')
    await site.button('Record a run').click()
    await eventually(kinds).toEqual(expect.arrayContaining(['denied', 'asks', 'pause', 'resume']))
    await site.button('Next step').click()
    await site.button('Next step').click()
    expect(await site.shown('Result').innerText()).toContain('"item": "Clay vase"')

    const output = await replayedOutput()
    expect(output).toMatch(/^Ticket .*\n.* wins SAVE20-1/)
    expect(await site.shown('Original output').innerText()).toBe(output)
    await site.page.getByRole('slider').press('End')
    expect(await site.shown('Output', site.panel('Step')).innerText()).toBe(output)
  })

  test('one made on Node opens, and other files get a message', async () => {
    const sandbox = createSandbox({ record: true, files: { 'in.txt': 'read ' }, tools: { page: () => MARKUP } })
    const { output } = await sandbox.run('return fs.readFileSync("in.txt", "utf8") + Math.random() + await page()')
    const recording = await sandbox.recording()
    await sandbox.dispose()

    await site.choose('Open a recording', 'mine.recording', recording)
    await eventually(kinds).toEqual(['run', 'call', 'result', 'end'])
    await site.button(/^result/i, site.panel('Timeline')).click()
    expect(JSON.parse(await site.shown('Result').innerText())).toBe(MARKUP)
    expect(await replayedOutput()).toBe(output)

    const others = { 'notes.txt': 'Not a recording', 'empty.bin': '', 'cut.recording': recording.subarray(0, -9) }
    for (const [name, content] of Object.entries(others)) {
      await site.choose('Open a recording', name, content)
      await site.page.getByRole('alert').getByText(`${name} could not be opened.`).waitFor()
    }
    expect(await kinds()).toHaveLength(4)
  })
})

describe.each([
  ['Run', ['Script', 'Command', 'Add files']],
  ['Policy', ['Script', 'Policy']],
  ['Replay', ['Step', 'Recorded script', 'Replay with the tools off']],
])('the %s page', (name, controls) => {
  beforeAll(() => site.goTo(name))

  test('lets Tab pass every control, each of which has a name', async () => {
    const focused = () =>
      site.page.evaluate(() => {
        const element = document.activeElement!
        return element === document.body ? undefined : (element.ariaLabel ?? element.textContent)
      })
    await site.page.getByRole('link', { name: 'Run', exact: true }).focus()
    const stops = []
    for (let stop = await focused(); stop !== undefined && stops.length < 100; stop = await focused()) {
      stops.push(stop)
      await site.page.keyboard.press('Tab')
    }
    expect(stops.length).toBeLessThan(100)
    expect(stops).toEqual(expect.arrayContaining(controls))
    expect(stops).not.toContain('')
  })

  test("fits a phone's width", async () => {
    const wide = site.page.viewportSize()!
    await site.page.setViewportSize({ width: 360, height: 720 })
    const cutOff = await site.page
      .locator('button:visible, a:visible, section:visible')
      .evaluateAll((all) => all.filter((one) => one.getBoundingClientRect().right > 360).map((one) => one.textContent))
    expect(cutOff).toEqual([])
    expect(await site.page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
    await site.page.setViewportSize(wide)
  })
})
