// A local stand-in for the observations API of Taiwan's Central Weather Administration.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { json, listen, type Served } from '../../test/stand-ins/server.js';

const PUBLIC_SAMPLE = new URL('../../../shared/data/public/cwa/O-A0003-001.json', import.meta.url);
const STATIONS = 286;

export const HAS_PUBLIC_SAMPLE = existsSync(PUBLIC_SAMPLE);

/** Made-up readings in the API's shape, with its quirks: ids that are mostly digits, and -99 for no reading. */
export function madeUpResponse(): string {
  const Station = Array.from({ length: STATIONS }, (_, n) => ({
    StationName: `測站${n}`,
    StationId: n % 4 === 3 ? `C0A${String(n).padStart(3, '0')}` : String(460_000 + n),
    ObsTime: { DateTime: '2025-03-09T13:50:00+08:00' },
    GeoInfo: {
      Coordinates: ['TWD67', 'WGS84'].map((CoordinateName, system) => ({
        CoordinateName,
        StationLatitude: (2200 + n + system) / 100,
        StationLongitude: (12_000 + (n % 150)) / 100,
      })),
      StationAltitude: `${n}.5`,
      CountyName: '基隆市',
      CountyCode: '09007',
    },
    WeatherElement: { Weather: '陰', AirTemperature: n % 50 === 0 ? -99 : (100 + n) / 10, RelativeHumidity: n % 100 },
  }));
  return JSON.stringify({ success: 'true', result: { resource_id: 'O-A0003-001' }, records: { Station } }, null, 2);
}

/** Answers only a request whose query parameter `Authorization` is the token. */
export async function serveWeather(token: string): Promise<Served> {
  const body = HAS_PUBLIC_SAMPLE ? await readFile(PUBLIC_SAMPLE) : madeUpResponse();
  return listen(({ url }) =>
    url.searchParams.get('Authorization') === token ? { ...json({}), body } : json({ message: 'Unauthorized' }, 401),
  );
}
