/** An error as the addon throws it. `fromHost` makes a `SandkeepError` of it. */
export const hostError = (code: string, message: string): Error => Object.assign(new Error(message), { code })
