/**
 * A failure that trying again cannot mend. `type` is stable, so that programs can match on it; the message says what
 * went wrong, where, and what to do. Activities turn it into a non-retryable `ApplicationFailure`.
 */
export class DrayageError extends Error {
  override readonly name = 'DrayageError';

  constructor(
    readonly type: string,
    message: string,
    readonly details?: Record<string, unknown>,
  ) {
    super(message);
  }
}

/** A `catch` handler that turns failures of the given types into `undefined`. */
export function ignoringFailure(...types: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof DrayageError && types.includes(error.type))) throw error;
    return undefined;
  };
}
