/** Runs jobs one after another in the background, so that reading the next stretch overlaps the work on the last. */
export class Relay<T> {
  readonly results: T[] = [];
  private running: Promise<void> | undefined;

  /** Waits for the last job, and throws its failure. */
  async idle(): Promise<void> {
    await this.running;
  }

  get hasStarted(): boolean {
    return this.running !== undefined;
  }

  /** Waits for the last job, and starts this one. */
  async start(job: () => Promise<T>): Promise<void> {
    await this.idle();
    this.running = job().then((result) => void this.results.push(result));
    // The failure is heard at the next `idle`.
    this.running.catch(() => undefined);
  }
}

/** Gives the jobs' results. No job is still running when it ends, however it ends. */
export async function withRelay<T>(read: (relay: Relay<T>) => Promise<void>): Promise<T[]> {
  const relay = new Relay<T>();
  try {
    await read(relay);
  } finally {
    await relay.idle();
  }
  return relay.results;
}
