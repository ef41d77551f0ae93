// What the core uses of `node:async_hooks`. A browser carries no context across an `await`, so there is none to keep.

export class AsyncLocalStorage {
  getStore(): undefined {}

  run<Result>(_store: unknown, work: () => Result): Result {
    return work()
  }

  disable(): void {}
}

export class AsyncResource {
  runInAsyncScope<This, Argument>(
    work: (this: This, argument: Argument) => void,
    self: This,
    argument: Argument,
  ): void {
    work.call(self, argument)
  }
}
