# A CSV lands; it is mapped into Parquet, and a last step checks that.
name: sign-ups
trigger:
  folder: s3://lake/incoming/
  suffix: .csv
  queue: lake-events
tasks:
  map:
    run: mapFiles
    with:
      source: '{{ event.url }}'
      config: s3://lake/config/mapping.json
      destination: "s3://lake/processed/{{ event.key | remove_first: 'incoming/' | remove_last: '.csv' }}/"
  check:
    run: checkParquet
    after: [map]
    with:
      folder: "s3://lake/processed/{{ event.key | remove_first: 'incoming/' | remove_last: '.csv' }}/"
      rows: '{{ tasks.map.result.rowsWritten }}'
