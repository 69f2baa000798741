/** How to turn the API's response into one row a station. Both warehouses take it as it is. */
export const stations = {
  rows: '$.records.Station[*]',
  mapping: [
    { source_field: 'StationId', target_field: 'station_id' },
    { source_field: 'StationName', target_field: 'name' },
    { source_field: 'ObsTime.DateTime', target_field: 'observed_at', transform: 'to_timestamp' },
    { source_field: 'GeoInfo.CountyCode', target_field: 'county_code' },
    { source_field: 'GeoInfo.Coordinates[1].StationLatitude', target_field: 'latitude' },
    { source_field: 'GeoInfo.Coordinates[1].StationLongitude', target_field: 'longitude' },
    { source_field: 'GeoInfo.StationAltitude', target_field: 'altitude', transform: 'cast_decimal(6,1)' },
    { source_field: 'WeatherElement.AirTemperature', target_field: 'temperature' },
    { source_field: 'WeatherElement', target_field: 'readings' },
  ],
};
