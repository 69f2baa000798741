"""Airflow's method: list a prefix, and copy one object after the other. Prints the seconds."""
import sys
import time

import boto3

source, destination = sys.argv[1:]
s3 = boto3.client("s3")
start = time.perf_counter()
for page in s3.get_paginator("list_objects_v2").paginate(Bucket="bench", Prefix=source):
    for key in (item["Key"] for item in page["Contents"]):
        s3.copy_object(Bucket="bench", Key=destination + key, CopySource={"Bucket": "bench", "Key": key})
print(time.perf_counter() - start)
