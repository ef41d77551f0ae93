// LangChain's deepagents.

export * from './adapters/deepagents/sandbox-backend'
