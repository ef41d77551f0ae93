// An HTTP API as tools, from its OpenAPI description.

export * from './adapters/openapi/from-openapi'
