# The local Glue records this job's runs, and does not execute it.
import sys

from awsglue.utils import getResolvedOptions
from pyspark.sql import SparkSession

args = getResolvedOptions(sys.argv, ["source_bucket", "source_key", "target_bucket"])
rows = SparkSession.builder.getOrCreate().read.csv(f"s3://{args['source_bucket']}/{args['source_key']}", header=True)
rows.write.mode("overwrite").parquet(f"s3://{args['target_bucket']}/processed/{args['source_key']}/")
