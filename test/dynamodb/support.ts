import { readFileSync } from 'node:fs';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { startAwsFront } from '../../src/sandbox/aws-front.js';
import { gate, startProxy } from '../support/proxy.js';
import { atEnd, stack } from '../support/stack.js';

export const fixture = (name) => readFileSync(`test/fixtures/cases/${name}`);

export const COCKTAILS = [
  ['1', 'Caipirinha', 'Cachaca'],
  ['2', 'Bramble', 'Gin'],
  ['3', 'Daiquiri', 'Rum'],
].map(([id, name, spirit]) => ({ cocktail_id: { S: id }, cocktail_name: { S: name }, base_spirit: { S: spirit } }));

export function csvOf(count, from = 1) {
  return ['id,name', ...Array.from({ length: count }, (_, at) => `${from + at},name ${from + at}`), ''].join('\n');
}

export const itemLines = (...items) => items.map((Item) => `${JSON.stringify({ Item })}\n`).join('');

export const tableOf = ({ input }) =>
  input?.TableName ?? input?.TableCreationParameters?.TableName ?? Object.keys(input?.RequestItems ?? {})[0] ?? '';

export const isWriteTo = (table) => (call) => call.action === 'BatchWriteItem' && tableOf(call) === table;

export const putsOf = ({ input }) => Object.values(input.RequestItems)[0];

/**
 * A local AWS with two places for faults: `proxy` sees what workers send, and `service` sees what DynamoDB does
 * inside an import or a bulk put.
 */
export async function faultyAws() {
  const service = await startProxy(stack.motoUrl);
  const front = await startAwsFront(service.url);
  atEnd(front.stop);
  const proxy = await startProxy(front.url);
  const client = new DynamoDB({ ...stack.aws, endpoint: front.url });
  return {
    proxy,
    service,
    env: { AWS_ENDPOINT_URL: proxy.url },
    /** The imports into this table or its temp tables. */
    importsOf: async (table) => {
      const found = [];
      for (let page, NextToken; !page || NextToken; { NextToken } = page) {
        page = await client.listImports({ NextToken });
        found.push(...page.ImportSummaryList.filter(({ TableArn }) => TableArn.includes(table)));
      }
      return found;
    },
    /** Keeps an import running: at `CreateTable` its table does not exist yet, at `BatchWriteItem` it does. */
    holdImport: (table, at = 'BatchWriteItem') => {
      const held = gate();
      service.rule((call) => (call.action === at && tableOf(call).includes(table) ? held.pass() : undefined));
      return held;
    },
  };
}
