import { z } from 'zod';
import { defineOperation } from './define.js';
import { parsePath } from './field-paths.js';
import { bucketOwner, connection, count, location, positiveDuration, selectionFields } from './fields.js';
import { httpHeaders, scalar } from './http-fields.js';
import { isFolder, parseLocation } from './location.js';
import { crossCheck, givenCount, propertiesAgree, writeFields } from './object-fields.js';

const parameters = z.record(z.string().min(1), z.union([scalar, z.array(scalar)]));

const pages = z
  .strictObject({
    by: z.enum(['link', 'cursor']).describe('`link` follows the Link header; `cursor` reads a field of a JSON answer.'),
    field: z
      .string()
      .refine((path) => parsePath(path)?.every((step) => typeof step !== 'symbol'), 'expected a path such as meta.next')
      .optional()
      .describe('Where the cursor is, such as `meta.next`.'),
    param: z
      .string()
      .min(1)
      .optional()
      .describe('The parameter that takes the cursor. Without it, the cursor is a URL.'),
    in: z.enum(['query', 'json']).default('query').describe('Whether `param` goes in the query or `jsonBody`.'),
    name: z.string().includes('{page}').default('page-{page}.json').describe("Each page's name in the folder."),
    max: z.int().min(1).max(99_999).default(10_000).describe('More pages than this fail the run.'),
  })
  .refine(
    ({ by, field }) => (by === 'cursor') === (field !== undefined),
    crossCheck('field', 'goes with `by: cursor`, which needs it'),
  )
  .refine(
    ({ field, param }) => field !== undefined || param === undefined,
    crossCheck('param', 'goes with `by: cursor`'),
  );

const httpToObject = defineOperation({
  kind: 'activity',
  summary: 'Stream the answer to an HTTP request into a bucket, or each page of it into a folder.',
  input: z
    .strictObject({
      url: z
        .string()
        .refine(
          (url) => !/^https?:\/\/[^/?#]*@/i.test(url),
          "holds a password, which would be kept in the run's history. Use a `connection`",
        )
        .describe("An http(s) URL, or a path under the connection's `baseUrl`."),
      destination: location.describe('The object to write; with `pages`, a folder.'),
      method: z
        .string()
        .regex(/^(?!connect$)[a-z-]+$/i, 'expected a method such as GET')
        .toUpperCase()
        .default('GET')
        .describe('The HTTP method.'),
      query: parameters.default({}).describe('Query parameters. They are kept in history: secrets go in a connection.'),
      headers: httpHeaders.default({}).describe('Request headers. They are kept in history too.'),
      body: z.string().optional().describe('A request body, as text.'),
      jsonBody: z
        .union([z.record(z.string(), z.unknown()), z.array(z.unknown())])
        .optional()
        .describe('A request body, sent as JSON.'),
      form: parameters.optional().describe('A request body, sent as a URL-encoded form.'),
      expectStatus: z
        .array(z.int().min(200).max(599))
        .min(1)
        .optional()
        .describe('The statuses to accept. Default: any 2xx.'),
      expectContentType: z
        .string()
        .regex(/^[^/\s]+\/\S+/, 'expected a type such as application/json or text/*')
        .optional()
        .describe('Refuse an answer of another type, such as an HTML error page.'),
      pages: pages.optional().describe('Follow pages: `{by: link}`, or `{by: cursor, field, param}`.'),
      retry: z
        .boolean()
        .optional()
        .describe(
          'Whether the request may be sent again. Default: true, but false for POST, PATCH and unknown methods.',
        ),
      maxAttempts: z
        .int()
        .min(1)
        .max(100)
        .default(10)
        .describe('Give up after this many attempts in a row that get no further.'),
      readTimeout: positiveDuration
        .optional()
        .describe("The longest silence from the server. Default: the connection's, else 60s."),
      ...writeFields,
      connection: connection.describe('A connection of type `http`, with a base URL and a secret.'),
      destinationConnection: connection.describe('The connection that writes to the bucket.'),
      bucketOwner,
      requesterPays: selectionFields.requesterPays,
    })
    .check(propertiesAgree)
    .refine(
      ({ body, jsonBody, form }) => givenCount(body, jsonBody, form) <= 1,
      crossCheck('body', 'give only one of `body`, `jsonBody` and `form`'),
    )
    .refine(
      ({ method, body, jsonBody, form }) => !['GET', 'HEAD'].includes(method) || givenCount(body, jsonBody, form) === 0,
      crossCheck('method', 'GET and HEAD take no body. Use `query`, or another method'),
    )
    .refine(
      (input) => isFolder(parseLocation(input.destination)) === (input.pages !== undefined),
      crossCheck('destination', 'must be a folder (ending in /) with `pages`, and one object without'),
    )
    .refine(
      (input) => input.pages?.in !== 'json' || (input.pages.param && input.jsonBody && !Array.isArray(input.jsonBody)),
      crossCheck('pages', '`in: json` needs `param`, and an object as `jsonBody`'),
    ),
  result: z.object({ bytes: count, objectCount: count, destination: z.string() }),
  label: ({ method, url, destination }) => `${method} ${url.replace(/[?#].*/s, '')} to ${destination}`,
});

export const httpOperations = { httpToObject };
