import { createSandbox } from 'sandkeep'
import { fromOpenApi } from 'sandkeep/openapi'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { deferred, shell } from '../support/helpers'
import { loopback } from '../support/http'

const TOKEN = 'token-0123456789'
const text = { type: 'string' }
const parameter = (place, name, rest = {}) => ({ in: place, name, schema: {}, ...rest })
const bodyIn = (mediaType, media = {}) => ({ requestBody: { content: { [mediaType]: media } } })
const documentOf = (paths, rest = {}) => ({ openapi: '3.0.3', info: { title: 'Test', version: '1' }, paths, ...rest })

/** A sandbox whose tool `act` is one operation, and the server that it calls. */
async function serve(line: string, operation = {}, answer?, options = {}) {
  const [method, path] = line.split(' ')
  const server = await loopback(answer)
  const document = documentOf({ [path]: { [method.toLowerCase()]: { operationId: 'act', ...operation } } })
  const tools = fromOpenApi(document, {
    baseUrl: `${server.url}/v1/`,
    headers: { Authorization: `Bearer ${TOKEN}` },
    ...options,
  })
  const sandbox = createSandbox({ tools })
  const call = (input: object | string = {}) =>
    sandbox.run(`return act(${typeof input === 'string' ? input : JSON.stringify(input)})`)
  return { ...server, sandbox, call }
}

const SHOP = `
openapi: 3.1.0
info: { title: Shop, version: 1 }
servers: [{ url: 'http://127.0.0.1:{port}/api', variables: { port: { default: PORT } } }]
paths:
  /orders/{id}:
    parameters: [{ $ref: '#/components/parameters/id' }]
    patch:
      operationId: updateOrder
      summary: Changes an order.
      parameters:
        - &plain { name: notify, in: query, schema: { type: boolean, default: true } }
        - { <<: *plain, name: X-Dry-Run, in: header }
      requestBody: { $ref: '#/components/requestBodies/order' }
      responses:
        200: { content: { application/json: { schema: { $ref: '#/components/schemas/Order' } } } }
    delete: {}
components:
  parameters:
    id: { name: id, in: path, required: true, schema: { type: integer } }
  requestBodies:
    order: { required: true, content: { application/json: { schema: { $ref: '#/components/schemas/Order' } } } }
  schemas:
    Order:
      type: object
      required: [id, total]
      properties:
        id: { type: integer, readOnly: true }
        total: { type: number, multipleOf: 0.01 }
        public: { type: boolean, default: true }
        parts: { type: array, items: { $ref: '#/components/schemas/Order' } }
`

describe('a document', () => {
  test.each([
    ['YAML', (yaml) => yaml],
    ['bytes with a byte-order mark and CRLF', (yaml) => Buffer.from(`\ufeff${yaml.replaceAll('\n', '\r\n')}`)],
  ])('in %s gives checked tools, which send only what the script gave', async (_, save) => {
    const { url, requests } = await loopback()
    const tools = fromOpenApi(save(SHOP.replace('PORT', new URL(url).port)), { prefix: 'shop' })
    expect(Object.keys(tools)).toEqual(['shop.updateOrder', 'shop.delete_orders_id'])
    const sandbox = createSandbox({ tools })
    await sandbox.run('await shop.updateOrder({ id: 7, "X-Dry-Run": false, body: { total: 19.99 } })')
    await sandbox.run(`tool shop.updateOrder --id 8 --notify false --body '{"total":1}'`, shell)
    expect(
      requests.map(({ line, headers, body }) => [line, headers['x-dry-run'], headers['content-type'], `${body}`]),
    ).toEqual([
      ['PATCH /api/orders/7', 'false', 'application/json', '{"total":19.99}'],
      ['PATCH /api/orders/8?notify=false', undefined, 'application/json', '{"total":1}'],
    ])
    expect((await sandbox.check('shop.updateOrder', { id: 1, body: { total: 1, parts: [{}] } })).message).toContain(
      'body.parts.0.total: is required',
    )
    expect((await sandbox.check('shop.updateOrder', { id: 1, body: { total: 1 }, notfy: true })).message).toContain(
      'notfy: is not a known',
    )
    expect(sandbox.describe()).toMatch(
      /Changes an order\. PATCH \/orders\/\{id\} \*\/\nshop\.updateOrder\(input: \{ id: number.*Default true.*: Promise<Order2>/,
    )
  })

  test('names every operation once, and lets the application choose among them', async () => {
    const paths = {
      '/a': { get: { operationId: 'items/list' }, put: { operationId: 'items.list' }, post: { operationId: '/x//y*' } },
    }
    const options = { baseUrl: (await loopback()).url, needsApproval: ({ method }) => method !== 'GET' }
    const tools = fromOpenApi(JSON.stringify(documentOf(paths)), options)
    expect(Object.entries(tools).map(([name, { needsApproval }]) => [name, needsApproval])).toEqual([
      ['items/list', false],
      ['put_a', true],
      ['x/y_', true],
    ])
    expect(
      Object.keys(fromOpenApi(documentOf(paths), { ...options, filter: ({ method }) => method === 'PUT' })),
    ).toEqual(['put_a'])
  })

  test('never makes us read another, and an operation that needs one is left out by name', async () => {
    const { url, requests } = await loopback()
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
    onTestFinished(() => warn.mockRestore())
    const post = bodyIn('application/json', { schema: { $ref: `${url}/other.json` } })
    expect(Object.keys(fromOpenApi(documentOf({ '/a': { get: {}, post } }), { baseUrl: url }))).toEqual(['get_a'])
    expect(warn.mock.calls[0][0]).toMatch(/post_a: .*other\.json/)
    expect(() => fromOpenApi(documentOf({ '/a': { post } }), { baseUrl: url })).toThrow('leads to no schema')
    expect(requests).toEqual([])
  })

  test('gives no credentials to a second server that it names', async () => {
    const [first, second] = [await loopback(), await loopback()]
    const document = documentOf(
      { '/a': { get: { servers: [{ url: second.url }] } } },
      { servers: [{ url: first.url }] },
    )
    for (const options of [{}, { baseUrl: first.url }]) {
      await createSandbox({ tools: fromOpenApi(document, { headers: { 'x-key': TOKEN }, ...options }) }).run(
        'await get_a()',
      )
    }
    expect([first, second].map(({ requests }) => requests.map(({ headers }) => headers['x-key']))).toEqual([
      [TOKEN],
      [undefined],
    ])
  })

  test.each([
    ['./api.yaml', {}, 'It reads no path or URL'],
    ['a: [', {}, 'neither JSON nor YAML'],
    [{ swagger: '2.0' }, {}, 'Swagger 2'],
    [documentOf({}, { servers: [{ url: '/api' }] }), {}, 'needs a baseUrl'],
    [documentOf({}, { servers: [{ url: 'https://example.com' }] }), { baseUrl: undefined }, 'needs a baseUrl'],
    [
      documentOf({}),
      { baseUrl: 'https://example.com', headers: { key: `${TOKEN}\nb` } },
      "the header 'key' must be a string of one line.",
    ],
    [documentOf({}), { baseURL: 'https://example.com' }, 'Unknown key "baseURL"'],
  ])('%# or its options can be refused', (document, options, message) => {
    expect(() => fromOpenApi(document, options)).toThrow(message)
  })
})

describe('parameters', () => {
  const [list, record] = [['a', 'b,c'], { x: 1, y: 'z' }]

  test.each([
    ['query', {}, list, '?v=a&v=b%2Cc'],
    ['query', { explode: false }, list, '?v=a,b%2Cc'],
    ['query', {}, record, '?x=1&y=z'],
    ['query', { explode: false }, record, '?v=x,1,y,z'],
    ['query', { style: 'spaceDelimited' }, ['a', 'b'], '?v=a%20b'],
    ['query', { style: 'pipeDelimited' }, ['a', 'b'], '?v=a%7Cb'],
    ['query', { style: 'deepObject' }, { x: [1], y: { z: 2 } }, '?v%5Bx%5D%5B0%5D=1&v%5By%5D%5Bz%5D=2'],
    ['query', { schema: undefined, content: { 'application/json': {} } }, { x: 1 }, '?v=%7B%22x%22%3A1%7D'],
    ['query', {}, null, ''],
    ['query', {}, 'a&b=c#d é+', '?v=a%26b%3Dc%23d%20%C3%A9%2B'],
    ['path', {}, list, '/a,b%2Cc'],
    ['path', { explode: true }, record, '/x=1,y=z'],
    ['path', { style: 'label', explode: true }, ['a', 'b'], '/.a.b'],
    ['path', { style: 'matrix' }, ['a', 'b'], '/;v=a,b'],
    ['path', { style: 'matrix', explode: true }, record, '/;x=1;y=z'],
    ['path', {}, '../../admin?x#y', '/..%2F..%2Fadmin%3Fx%23y'],
    ['path', {}, '%2e%2e', '/%252e%252e'],
    ['path', {}, '//@\\{v}$&', '/%2F%2F%40%5C%7Bv%7D%24%26'],
  ])('in the %s with %j, %j is sent as %s', async (place, rest, v, sent) => {
    const { call, requests } = await serve(`GET /a${place === 'path' ? '/{v}' : ''}`, {
      parameters: [parameter(place, 'v', rest)],
    })
    await call({ v })
    expect(requests.map(({ line }) => line)).toEqual([`GET /v1/a${sent}`])
  })

  test.each([
    [{ id: '..' }, '{id} in the path cannot be ".."'],
    [{ id: '' }, '{id} in the path cannot be ""'],
    [{ id: 1, 'X-Note': 'a\r\nX-Admin: 1' }, 'X-Note is sent as a header'],
    [{ id: 1, filter: { owner: 'other' } }, 'filter cannot have "owner"'],
    [{ id: 1, words: ['a b'] }, 'An item of words has " "'],
    [{ id: 1, Host: 'a' }, 'Host: is not a known field'],
    [{ id: 1, authorization: 'a' }, 'authorization: is not a known field'],
  ])('%j would not stay text, and nothing is sent', async (input, message) => {
    const parameters = [
      ...['X-Note', 'Host', 'authorization'].map((name) => parameter('header', name)),
      ...['filter', 'owner'].map((name) => parameter('query', name)),
      parameter('query', 'words', { style: 'spaceDelimited' }),
    ]
    const { call, requests } = await serve('DELETE /a/{id}', { parameters })
    expect((await call(input)).error.message).toContain(message)
    expect(requests).toEqual([])
  })

  test('that share a name are told apart, and cookies are added to those of the application', async () => {
    const parameters = [
      parameter('query', 'id'),
      parameter('query', 'body'),
      parameter('cookie', 'theme'),
      parameter('cookie', 'session'),
    ]
    const { call, requests } = await serve('POST /a/{id}', { parameters, ...bodyIn('text/plain') }, undefined, {
      headers: { cookie: 'session=1' },
    })
    await call({ id: 1, query_id: 2, query_body: 3, body: 'four', theme: 'a; b=c', session: '2' })
    const [{ line, headers, body }] = requests
    expect([line, headers.cookie, `${body}`]).toEqual([
      'POST /v1/a/1?id=2&body=3',
      'session=1; theme=a%3B%20b%3Dc',
      'four',
    ])
  })

  test("of the application's own stay on the host, and can differ by run", async () => {
    const { url, requests } = await loopback()
    const parameters = [parameter('header', 'X-Key', { required: true }), parameter('query', 'key', { required: true })]
    const send = vi.fn(fetch)
    const options = {
      baseUrl: `${url}?key=${TOKEN}`,
      fetch: send,
      headers: async ({ context }) => ({ 'x-key': context }),
    }
    const sandbox = createSandbox({ tools: fromOpenApi(documentOf({ '/a': { get: { parameters } } }), options) })
    const { output } = await sandbox.run('await get_a({ "X-Key": "mine" }); return describeTool("get_a")', {
      context: 'ann',
    })
    expect([requests[0].line, requests[0].headers['x-key'], send.mock.calls.length]).toEqual([
      `GET /a?key=${TOKEN}`,
      'ann',
      1,
    ])
    expect(output + sandbox.describe()).not.toContain(TOKEN)
  })
})

describe('a body', () => {
  test.each([
    ['application/merge-patch+json', {}, '{ id: 2n ** 63n, a: null }', '{"id":9223372036854775808,"a":null}'],
    [
      'application/x-www-form-urlencoded',
      { encoding: { m: { style: 'deepObject' } } },
      '{ a: ["&", 2], m: { k: 1 } }',
      'a=%26&a=2&m%5Bk%5D=1',
    ],
    ['application/octet-stream', { schema: { ...text, format: 'binary' } }, 'new Uint8Array([0, 255])', '\x00\xff'],
    ['application/xml', { schema: { type: 'object' } }, '"<a/>"', '<a/>'],
  ])('is sent as %s', async (mediaType, media, value, sent) => {
    const { call, requests } = await serve('POST /a', bodyIn(mediaType, media))
    expect((await call(`{ body: ${value} }`)).error).toBeUndefined()
    expect([requests[0].headers['content-type'], requests[0].body.toString('latin1')]).toEqual([mediaType, sent])
  })

  test('is sent as a multipart form, with files', async () => {
    const file = { ...text, format: 'binary' }
    const { call, requests } = await serve(
      'POST /a',
      bodyIn('multipart/form-data', { schema: { properties: { a: file, b: file } } }),
    )
    await call('{ body: { a: new Uint8Array([0, 255]), b: "text", meta: { n: 1 } } }')
    const [{ body, headers }] = requests
    const form = await new Response(body, { headers: { 'content-type': headers['content-type'] } }).formData()
    const [a, b] = [form.get('a'), form.get('b')] as Blob[]
    expect([[...new Uint8Array(await a.arrayBuffer())], await b.text(), form.get('meta')]).toEqual([
      [0, 255],
      'text',
      '{"n":1}',
    ])
  })

  test('that JSON cannot hold is refused by its field', async () => {
    const { call } = await serve('POST /a', bodyIn('application/json'))
    expect((await call('{ body: { list: [new Uint8Array(1)] } }')).error.message).toContain('body.list.0 is bytes')
  })
})

describe('a response', () => {
  const answering = (status, headers, body?) => (_, response) => response.writeHead(status, headers).end(body)

  test.each([
    ['application/json', '{"id":9007199254740993}', { id: 9007199254740993n }],
    ['application/vnd.api+json', '"text"\n', 'text'],
    ['application/json', '1.50', 1.5],
    ['application/json', '', null],
    ['text/csv; charset=iso-8859-1', Buffer.from('caf\xe9', 'latin1'), 'café'],
    ['text/plain', '123', '123'],
  ])('in %s is read', async (type, body, value) => {
    const { call } = await serve('GET /a', {}, answering(200, { 'content-type': type }, body))
    expect((await call()).value).toEqual(value)
  })

  test('of another type is bytes, up to a limit', async () => {
    const answer = answering(200, { 'content-type': 'application/zip' }, Buffer.from([0, 255, 1]))
    expect([...((await (await serve('GET /a', {}, answer)).call()).value as Uint8Array)]).toEqual([0, 255, 1])
    expect((await (await serve('GET /a', {}, answer, { maxResponseBytes: 2 })).call()).error.message).toContain(
      'larger than 2 bytes',
    )
  })

  test('of 400 or more throws with its body, but without the credentials in it', async () => {
    const { call } = await serve(
      'GET /a',
      {},
      answering(429, { 'retry-after': '3' }, `{"error":"${TOKEN} is too busy"}`),
    )
    const { error } = await call()
    expect(error.code).toBe('TOOL_FAILED')
    expect(error.message).toContain('GET /a failed with 429 Too Many Requests: {"error":"[hidden] is too busy"}')
  })

  test('that is an error hides a key under any name, but not what describes the request', async () => {
    const headers = { 'X-Shop': 'k3y-0123', Accept: 'application/json' }
    const { call } = await serve('GET /a', {}, answering(401, {}, 'k3y-0123 may not read application/json'), {
      headers,
    })
    expect((await call()).error.message).toContain('[hidden] may not read application/json')
  })

  test('that succeeds hides a key that it repeats, and keeps other values', async () => {
    const tenant = 'tenant-0123456789'
    const body = `{"next":"/a?page=2&key=ab%2Fcd%2B0123456789ef","seen":"ab\\/cd+0123456789ef","tenant":"${tenant}"}`
    const headers = { 'X-Api-Key': 'ab/cd+0123456789ef', 'X-Tenant': tenant }
    const { call } = await serve('GET /a', {}, answering(200, { 'content-type': 'application/json' }, body), {
      headers,
    })
    expect((await call()).value).toEqual({ next: '/a?page=2&key=[hidden]', seen: '[hidden]', tenant })
  })

  test('that never comes is given up when the run ends', async () => {
    const [closed, controller] = [deferred(), new AbortController()]
    const { sandbox } = await serve(
      'GET /a',
      {},
      (_, response) => (response.on('close', closed.resolve), controller.abort()),
    )
    expect((await sandbox.run('await act()', { signal: controller.signal })).error.code).toBe('ABORTED')
    await closed.promise
  })

  test('that is cut off is an error', async () => {
    const { call } = await serve('GET /a', {}, (request) => request.socket.destroy())
    expect((await call()).error.message).toContain('GET /a got no answer: other side closed')
  })
})

describe('a redirect', () => {
  const to = (status, location) => (request, response) =>
    request.url === '/v1/a' ? response.writeHead(status, { location }).end() : response.end('moved')

  test.each([
    [307, 'POST /b', '1'],
    [303, 'GET /b', ''],
  ])('by %i within the server is followed', async (status, line, body) => {
    const { call, requests } = await serve('POST /a', bodyIn('application/json'), to(status, '/b'))
    expect((await call({ body: 1 })).value).toBe('moved')
    expect([requests[1].line, `${requests[1].body}`, requests[1].headers.authorization]).toEqual([
      line,
      body,
      `Bearer ${TOKEN}`,
    ])
  })

  test('to another origin is refused; if that is allowed, it gets no header and no body', async () => {
    const other = await loopback()
    const options = { headers: { 'x-key': TOKEN, authorization: TOKEN }, redirectOrigins: [other.url] }
    const refused = [
      await serve('GET /a', {}, to(302, other.url)),
      await serve('POST /a', {}, to(307, other.url), options),
    ]
    for (const { call } of refused)
      expect((await call()).error.message).toContain(`to ${other.url}, which is not allowed`)
    expect(other.requests).toEqual([])
    expect((await (await serve('GET /a', {}, to(302, other.url), options)).call()).value).toEqual({})
    expect(JSON.stringify(other.requests)).not.toContain(TOKEN)
  })

  test('in a circle ends', async () => {
    const { call } = await serve('GET /a', {}, to(302, '/v1/a'))
    expect((await call()).error.message).toContain('redirected more than 5 times')
  })
})
