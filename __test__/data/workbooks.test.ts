// Workbooks that openpyxl, xlwt and LibreOffice made, through the `xlsx` module and `xlsx2csv`.

import { createSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { shell } from '../support/helpers'
import { files } from './samples'

const CALCULATED = ['libreoffice.xlsx', 'libreoffice.xls', 'libreoffice.ods']
const ALL = [...CALCULATED, 'openpyxl.xlsx', 'openpyxl-1904.xlsx', 'xlwt.xls']

async function read(name, expression, options = {}) {
  const { value, error } = await createSandbox({ files }).run(`
    const { readFile, utils } = require('xlsx')
    const book = readFile('${name}', ${JSON.stringify(options)})
    return JSON.stringify(${expression})`)
  expect(error).toBeUndefined()
  return JSON.parse(value)
}

const command = (script) => createSandbox({ files }).run(script, shell)

test.each(ALL)('%s gives its values and dates', async (name) => {
  expect(await read(name, 'utils.sheet_to_json(book.Sheets.Orders)', { cellDates: true })).toEqual([
    { Order: 1001, Customer: 'Müller & Söhne', Date: '2024-01-15T00:00:00.000Z', Qty: 3, Price: 1200.5, Paid: true },
    { Order: 1002, Customer: 'The "Nut", Inc.', Date: '2024-02-29T00:00:00.000Z', Qty: 10, Price: 0.25, Paid: false },
    { Order: 1003, Customer: '東京商事', Date: '2024-12-31T13:30:00.000Z', Price: 80.25, Paid: true },
  ])
  expect(await read(name, 'book.Sheets.Orders.C2')).toMatchObject({ t: 'n', v: 45_306, w: '2024-01-15' })
  expect((await command(`xlsx2csv -n Orders ${name}`)).output).toBe(
    'Order,Customer,Date,Qty,Price,Paid\n1001,Müller & Söhne,2024-01-15,3,1200.5,TRUE\n' +
      '1002,"The ""Nut"", Inc.",2024-02-29,10,0.25,FALSE\n1003,東京商事,2024-12-31 13:30:00,,80.25,TRUE\n',
  )
})

test.each(CALCULATED)('%s gives its sheets, merged cells, formulas and errors', async (name) => {
  const { Workbook, Sheets } = await read(name, 'book')
  expect(Workbook.Sheets.map((sheet) => [sheet.name, sheet.Hidden])).toEqual([
    ['Orders', 0],
    ['Q1 report', 0],
    ['Odd', 1],
  ])
  expect(await read(name, `book.Sheets['Q1 report']['!merges'].map((range) => utils.encode_range(range))`)).toEqual([
    'A1:C1',
    'A4:A5',
  ])
  expect(Sheets['Q1 report'].C6).toMatchObject({ t: 'n', v: 30.5, f: 'SUM(C4:C5)' })
  expect(Sheets.Odd.F1).toMatchObject({ v: '1001;', f: 'Orders!A2&";"' })
  expect(await read(name, 'utils.sheet_to_json(book.Sheets.Odd, { header: 1 })')).toEqual([
    ['#DIV/0!', '007', 0.34375, 1.25, 'two\nlines', '1001;'],
  ])
  expect((await command(`xlsx2csv -s 3 ${name}; xlsx2csv -mi -d tab -n 'Q1 report' ${name} | tail -n 3`)).output).toBe(
    '#DIV/0!,007,08:15:00,30:00:00,"two\nlines",1001;\nNorth\tJan\t10\nNorth\tFeb\t20.5\nTotal\t\t30.5\n',
  )
})

test('a formula that was never calculated shows as its text', async () => {
  const rows = await read('openpyxl.xlsx', `utils.sheet_to_json(book.Sheets['Q1 report'], { range: 2 })`)
  expect(rows.at(-1)).toEqual({ Region: 'Total', Amount: '=SUM(C4:C5)' })
  expect((await command('xlsx2csv -s 2 openpyxl.xlsx | tail -n 1')).output).toBe('Total,,=SUM(C4:C5)\n')
})

test('numbers are shown in their formats', async () => {
  const rows = await read('libreoffice.xlsx', 'utils.sheet_to_json(book.Sheets.Orders, { raw: false })')
  expect(rows[0]).toMatchObject({ Order: '1001', Price: '1,200.50', Paid: 'TRUE' })
})

test('xlsx2csv names the sheets that it does not print', async () => {
  expect((await command('xlsx2csv openpyxl.xlsx out.csv; wc -l < out.csv')).output).toBe(
    "xlsx2csv: printing sheet 1 of 1 'Orders', 2 'Q1 report', 3 'Odd'; choose with -n NAME, -s NUMBER or -a\n4\n",
  )
  expect((await command('xlsx2csv -a -f %d.%m.%Y - < libreoffice.ods | grep -e ^- -e ^1002')).output).toBe(
    '-------- 1 - Orders\n1002,"The ""Nut"", Inc.",29.02.2024,10,0.25,FALSE\n-------- 2 - Q1 report\n-------- 3 - Odd\n',
  )
  expect(await command('xlsx2csv -n Missing xlwt.xls')).toMatchObject({
    exitCode: 1,
    stderr: "xlsx2csv: there is no such sheet. The sheets are 1 'Orders'\n",
  })
})

test.each(CALCULATED)('%s is refused with a message when it is cut short', async (name) => {
  const { exitCode, stderr, stateReset } = await command(`head -c 2000 ${name} > short; xlsx2csv short`)
  expect({ exitCode, stateReset }).toEqual({ exitCode: 1, stateReset: false })
  expect(stderr).toContain('short: the workbook cannot be read')
})

test('a limit stops the reading of a workbook, and keeps the variables', async () => {
  const sandbox = createSandbox()
  await sandbox.run(`
    const XLSX = require('xlsx')
    const sheet = XLSX.utils.aoa_to_sheet(Array.from({ length: 10_000 }, (_, n) => [n, 'text']))
    const bytes = XLSX.write(XLSX.utils.book_new(sheet), { type: 'buffer' })`)
  const stopped = await sandbox.run('for (;;) try { XLSX.read(bytes) } catch {}', { limits: { cpuMs: 100 } })
  expect(stopped).toMatchObject({ error: { code: 'CPU_LIMIT' }, stateReset: false })
})

test('writing a workbook that was read says once what it has lost, and writing a new one says nothing', async () => {
  const sandbox = createSandbox({ files })
  const copied = await sandbox.run(`const XLSX = require('xlsx'), book = XLSX.readFile('libreoffice.xlsx')
    XLSX.writeFile(book, 'a.csv'); XLSX.writeFile(book, 'a.xlsx'); XLSX.writeFile(book, 'b.xlsx')`)
  expect(copied.stderr).toMatch(/^xlsx: this copy .* none of its styles, .*charts.*\n$/)
  const made = await sandbox.run(`XLSX.writeFile(XLSX.utils.book_new(XLSX.utils.aoa_to_sheet([[1]])), 'c.xlsx')`)
  expect([made.status, made.stderr]).toEqual(['ok', ''])
})
