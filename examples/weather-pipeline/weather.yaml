# yaml-language-server: $schema=../../dist/pipeline.schema.json
name: weather
description: Keeps each hour's observations in a bucket, and loads their stations into both warehouses.
schedule: { cron: '10 * * * *', timezone: Asia/Taipei }
params:
  key: 'weather-{{ ts }}.json'
defaults: { retries: 2, retryDelay: 1m, timeout: 15m }
alerts:
  - { on: [failed, skipped, late], after: 30m }

tasks:
  fetch:
    run: httpToObject
    with:
      connection: cwa
      url: O-A0003-001
      expectContentType: application/json
      destination: 's3://{{ vars.bucket }}/{{ params.key }}'

  redshift:
    run: loadRedshift
    after: fetch
    with:
      table: stations
      createTable: true
      <<: &stations
        source: '{{ tasks.fetch.result.destination }}'
        rows: $.records.Station[*]
        mapping:
          - { source_field: StationId, target_field: station_id }
          - { source_field: StationName, target_field: name }
          - { source_field: ObsTime.DateTime, target_field: observed_at, transform: to_timestamp }
          - { source_field: 'GeoInfo.Coordinates[1].StationLatitude', target_field: latitude }
          - { source_field: 'GeoInfo.Coordinates[1].StationLongitude', target_field: longitude }
          - { source_field: WeatherElement.AirTemperature, target_field: temperature }

  dataset:
    run: createBigQueryDataset
    with: { dataset: weather, location: asia-east1 }

  bigquery:
    run: loadBigQuery
    after: [fetch, dataset]
    with:
      <<: *stations
      table: weather.stations
      writeDisposition: WRITE_APPEND
      staging: 'gs://{{ vars.bucket }}/.drayage/'
