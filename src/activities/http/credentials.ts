import type { HttpConnection } from '../../connections/http-schema.js';
import type { Secrets } from '../../connections/secrets.js';
import { DrayageError } from '../../operations/errors.js';
import { asText } from '../s3/destination.js';

/** What a connection adds to the requests for its origin. */
export interface Credentials {
  base?: URL;
  /** Whether the base URL itself is a secret. */
  baseIsSecret: boolean;
  headers: Record<string, string>;
  query: Record<string, string>;
  secrets: string[];
}

export function httpUrl(text: string, base?: URL): URL | undefined {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

export async function credentialsOf(connection: HttpConnection | undefined, secrets: Secrets): Promise<Credentials> {
  if (!connection) return { baseIsSecret: false, headers: {}, query: {}, secrets: [] };
  const { baseUrl, auth } = connection;
  const baseIsSecret = typeof baseUrl !== 'string';
  const base = httpUrl(baseIsSecret ? await secrets.resolve(baseUrl) : baseUrl);
  if (!base) {
    throw new DrayageError(
      'InvalidConfig',
      "The connection's `baseUrl` must be an http(s) URL. A password goes in `auth`.",
    );
  }
  const secretPath = baseIsSecret ? [base.pathname.slice(1), base.search.slice(1)].filter(Boolean) : [];
  const found: Credentials = {
    base,
    baseIsSecret,
    headers: asText(connection.headers),
    query: {},
    secrets: secretPath,
  };
  if (!auth) return found;

  const secret = await secrets.resolve(auth.secret);
  found.secrets.push(secret);
  if ('query' in auth) {
    found.query[auth.query] = secret;
  } else if ('header' in auth) {
    if (/[^\t -~]/.test(auth.prefix + secret)) {
      throw new DrayageError(
        'InvalidConfig',
        "The connection's secret goes in a header, so it must be one line of ASCII text.",
      );
    }
    // `prefix: Bearer` loses its trailing space in YAML unless it is quoted.
    found.headers[auth.header.toLowerCase()] = auth.prefix.replace(/[a-z]$/i, '$& ') + secret;
  } else {
    const pair = await secrets.resolve(Buffer.from(`${auth.username}:${secret}`).toString('base64'));
    found.secrets.push(pair);
    found.headers.authorization = `Basic ${pair}`;
  }
  return found;
}

/** Whether a server's text holds a secret, in whatever escaping: its letters and digits survive them all. */
export function revealsSecret(text: string, { secrets }: Credentials): boolean {
  return secrets.some((secret) => {
    let from = 0;
    return (secret.match(/[a-z\d]+/gi) ?? [secret]).every((run) => (from = text.indexOf(run, from) + 1) > 0);
  });
}
