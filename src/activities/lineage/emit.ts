import type { OperationName } from '../../operations/catalogue.js';
import type { ActivityContext } from '../runtime/context.js';
import { datasetsOf, type Places } from './datasets.js';

const PRODUCER = 'urn:drayage';
const SPEC = 'https://openlineage.io/spec';

export interface LineageNotice {
  eventType: 'START' | 'COMPLETE' | 'FAIL' | 'ABORT';
  time: number;
  runId: string;
  operation: string;
  input: unknown;
  error?: string | undefined;
}

/** Sends one OpenLineage run event. */
export async function emitLineage(notice: LineageNotice, context: ActivityContext): Promise<void> {
  const { lineage } = context.config;
  if (!lineage) return;
  const { eventType, operation, error } = notice;
  const { inputs, outputs } = await datasetsOf(operation as OperationName, notice.input as Places, context);
  const errorMessage = error && {
    _producer: PRODUCER,
    _schemaURL: `${SPEC}/facets/1-0-1/ErrorMessageRunFacet.json#/$defs/ErrorMessageRunFacet`,
    message: error,
    programmingLanguage: 'TypeScript',
  };
  const { table, name, definition } = notice.input as { table?: string; name?: string; definition?: { name?: string } };
  // A job outlives its runs, so its name leaves out keys, which often hold a date.
  const subject = table ?? name ?? definition?.name ?? [...outputs, ...inputs][0]?.namespace;
  const event = {
    eventType,
    eventTime: new Date(notice.time),
    producer: PRODUCER,
    schemaURL: `${SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent`,
    run: { runId: notice.runId, facets: { errorMessage } },
    job: { namespace: lineage.namespace, name: subject ? `${operation}.${subject}` : operation },
    inputs,
    outputs,
  };
  const [{ openHttp }, { checkStatus }] = await Promise.all([import('../http/client.js'), import('../http/status.js')]);
  const http = await openHttp(lineage.connection, context);
  const headers = { 'content-type': 'application/json' };
  const answer = await http.send({
    method: 'POST',
    url: http.resolve(lineage.path),
    headers,
    body: JSON.stringify(event),
  });
  await checkStatus(answer);
  answer.body.resume();
}
