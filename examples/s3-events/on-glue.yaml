# The same kind of trigger, on the same queue, for work that needs Spark.
name: on-glue
trigger:
  folder: s3://lake/for-glue/
  suffix: .csv
  queue: lake-events
tasks:
  etl:
    run: runGlueJob
    with:
      job: to-parquet
      script: to-parquet.py
      scriptFolder: s3://lake/scripts/
      role: glue-etl
      workerType: G.1X
      workers: 2
      arguments:
        --source_bucket: '{{ event.bucket }}'
        --source_key: '{{ event.key }}'
        --target_bucket: warehouse
