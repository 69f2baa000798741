import { z } from 'zod';

export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name');

/** YAML makes a number or a boolean of what people mean as text. */
export const scalar = z.union([z.string(), z.number(), z.boolean()]);

export const headerValue = scalar.refine(
  (value) => /^[\t -~]*$/.test(String(value)),
  'travels in a header, so it must be one line of ASCII text',
);

export const httpHeaders = z.record(headerName, headerValue);
