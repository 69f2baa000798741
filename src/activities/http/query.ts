// These work on the query's text. URLSearchParams would spell the rest of it anew, which breaks a signed URL.

type Value = string | number | boolean;
export type Parameters = Record<string, Value | Value[]>;

export function encodeParameters(parameters: Parameters): string {
  return Object.entries(parameters)
    .flatMap(([name, values]) =>
      [values].flat().map((value) => `${encodeURIComponent(name)}=${encodeURIComponent(value)}`),
    )
    .join('&');
}

/** Sets parameters, in place of any of the same names. An empty list removes one. */
export function withQuery(url: URL, parameters: Parameters): URL {
  const kept = url.search
    .slice(1)
    .split('&')
    .filter((pair) => ![...new URLSearchParams(pair).keys()].some((name) => Object.hasOwn(parameters, name)));
  return Object.assign(new URL(url), { search: [...kept, encodeParameters(parameters)].filter(Boolean).join('&') });
}
