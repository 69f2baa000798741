"""The peer of mapFiles: a local Spark on local disk. It runs the job once for each line on standard input."""
import sys
import time

from pyspark.sql import SparkSession, functions as F

source, destination = sys.argv[1:]
spark = (
    SparkSession.builder.master("local[*]")
    .config("spark.ui.enabled", "false")
    .config("spark.ui.showConsoleProgress", "false")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .getOrCreate()
)
for _ in sys.stdin:
    start = time.perf_counter()
    spark.read.csv(source, header=True).select(
        F.col("user_id").cast("int").alias("user_identifier"),
        F.to_date("signup_date", "yyyy-MM-dd").alias("registration_date"),
        F.lower("email").alias("user_email"),
    ).write.mode("overwrite").parquet(destination, compression="snappy")
    print(time.perf_counter() - start, flush=True)
