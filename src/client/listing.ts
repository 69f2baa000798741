import { Client } from '@temporalio/client';
import type { Payload, PayloadCodec, PayloadConverter } from '@temporalio/common';

/**
 * A client for listings, in which a memo that cannot be decoded reads as absent.
 * A namespace can hold runs and schedules under someone else's codec, and one of them would end the whole listing.
 */
export function forListing({ connection, options }: Client): Client {
  const { namespace, loadedDataConverter: strict } = options;
  const payloadConverter: PayloadConverter = {
    toPayload: (value) => strict.payloadConverter.toPayload(value),
    fromPayload<Value>(payload: Payload): Value {
      try {
        return strict.payloadConverter.fromPayload(payload);
      } catch {
        return undefined as Value;
      }
    },
  };
  const payloadCodecs = strict.payloadCodecs.map((codec): PayloadCodec => ({
    encode: (payloads) => codec.encode(payloads),
    decode: (payloads) => codec.decode(payloads).catch(() => payloads),
  }));
  const dataConverter = { ...strict, payloadConverter, payloadCodecs };
  return new Client({ connection, namespace, dataConverter });
}
