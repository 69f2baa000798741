import { DynamoDB, paginateScan } from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { SANDBOX_CREDENTIALS, SANDBOX_REGION } from '../src/sandbox/credentials.js';
import { printRates, startStage } from './dynamodb/stage.js';
import { deploy, seconds } from './support/harness.js';

const ITEMS = 500_000;
const PEER_ITEMS = 16_000;
const SEGMENTS = 8;

async function bareCopy(endpoint: string): Promise<void> {
  const requestHandler = { httpAgent: { maxSockets: 256 } };
  const client = new DynamoDB({
    endpoint,
    region: SANDBOX_REGION,
    credentials: { ...SANDBOX_CREDENTIALS },
    requestHandler,
  });
  const copySegment = async (_: unknown, Segment: number): Promise<void> => {
    for await (const { Items = [] } of paginateScan(
      { client },
      { TableName: 'temp', Segment, TotalSegments: SEGMENTS },
    )) {
      const batches = Array.from({ length: Math.ceil(Items.length / 25) }, (__, at) =>
        Items.slice(at * 25, at * 25 + 25),
      );
      const put = (batch: typeof Items): Promise<unknown> =>
        client.batchWriteItem({ RequestItems: { target: batch.map((Item) => ({ PutRequest: { Item } })) } });
      await pMap(batches, put, { concurrency: 16 });
    }
  };
  await Promise.all(Array.from({ length: SEGMENTS }, copySegment));
  client.destroy();
}

/** `importToExistingTable`, start to result. The import itself takes no time here, so this times the copy. */
export default async function tableCopy(): Promise<void> {
  const { env, upload, rate, boto3, sinkUrl } = await startStage(ITEMS);
  const drayage = await deploy(env);
  const input = { source: `s3://bench/${await upload(3)}`, table: 'target' };
  const ours = await rate(ITEMS, () => seconds(() => drayage.run('importToExistingTable', input)));
  printRates(ours, {
    "Airflow's method (one boto3 scan, one batch_writer)": await rate(PEER_ITEMS, () =>
      boto3('scan_and_write', `first-${PEER_ITEMS}`),
    ),
    'Bare Node SDK loop': await rate(ITEMS, () => seconds(() => bareCopy(sinkUrl))),
  });
  console.log(`  Worker's peak memory: ${await drayage.peakWorkerMb()} MB`);
}
