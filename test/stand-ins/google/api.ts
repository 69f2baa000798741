import { type Answer, type Call, json, listen, type Served } from '../server.js';

export class GoogleError extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export type Route = [pattern: RegExp, answer: (call: Call, ...parts: string[]) => Answer | Promise<Answer>];

/** Serves routes whose patterns match "METHOD /path", with errors in Google's form. */
export function serveRoutes(routes: Route[]): Promise<Served> {
  return listen(async (call) => {
    try {
      for (const [pattern, answer] of routes) {
        const parts = pattern.exec(`${call.method} ${call.url.pathname}`);
        if (parts) return await answer(call, ...parts.slice(1).map(decodeURIComponent));
      }
      throw new GoogleError(400, 'invalid', `The stand-in has no ${call.method} ${call.url.pathname}`);
    } catch (error) {
      if (!(error instanceof GoogleError)) throw error;
      const { code, reason, message } = error;
      return json({ error: { code, message, errors: [{ reason, message }] } }, code);
    }
  });
}
