import { DrayageError } from '../operations/errors.js';
import { readTextFile } from './config.js';
import type { Secret } from './secret-schema.js';

// Scrubbing shorter values would shred ordinary words in messages.
const SHORTEST_SCRUBBED = 6;

/** Resolves secrets, and remembers their values in order to scrub them from messages. */
export class Secrets {
  private readonly seen = new Set<string>();

  constructor(private readonly readFromSecretsManager: (id: string) => Promise<string | undefined>) {}

  async resolve(secret: Secret): Promise<string> {
    const value = await this.read(secret);
    if (!value) throw new DrayageError('SecretNotFound', `The secret ${JSON.stringify(secret)} is missing or empty.`);
    this.remember(value);
    return value;
  }

  remember(value: string): void {
    const forms = [value, encodeURIComponent(value), new URLSearchParams({ '': value }).toString().slice(1)];
    if (value.length >= SHORTEST_SCRUBBED) for (const form of forms) this.seen.add(form);
  }

  scrub(text: string): string {
    return [...this.seen].reduce((scrubbed, value) => scrubbed.replaceAll(value, '[secret]'), text);
  }

  private async read(secret: Secret): Promise<string | undefined> {
    if (typeof secret === 'string') return secret;
    if ('env' in secret) return process.env[secret.env];
    if ('file' in secret) return (await readTextFile(secret.file)).replace(/[\r\n]+$/, '');
    const text = await this.readFromSecretsManager(secret.secretsManager);
    if (text === undefined || secret.key === undefined) return text;
    try {
      return (JSON.parse(text) as Record<string, string | number>)[secret.key]?.toString();
    } catch {
      // The parser's own message would quote the secret.
      throw new DrayageError('SecretNotFound', `The secret ${secret.secretsManager} is not JSON, so it has no keys.`);
    }
  }
}
