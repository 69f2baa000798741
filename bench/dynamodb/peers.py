"""The boto3 peers. Each prints the seconds that its work took, without Python's start or its imports."""
import csv
import io
import itertools
import multiprocessing
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import boto3
from botocore.config import Config

NUMBERS = ("price", "quantity")
THREADS = 12


def read_rows(key):
    body = boto3.client("s3").get_object(Bucket="bench", Key=key)["Body"].read()
    return csv.DictReader(io.StringIO(body.decode()))


def scan_and_write(table):
    """One scan feeding one batch_writer."""
    dynamodb = boto3.resource("dynamodb")
    position = {}
    with dynamodb.Table("target").batch_writer(overwrite_by_pkeys=["id"]) as writer:
        while True:
            page = dynamodb.Table(table).scan(ConsistentRead=True, **position)
            for item in page["Items"]:
                writer.put_item(Item=item)
            if "LastEvaluatedKey" not in page:
                return
            position = {"ExclusiveStartKey": page["LastEvaluatedKey"]}


def batch_writer(key):
    with boto3.resource("dynamodb").Table("target").batch_writer() as writer:
        for row in read_rows(key):
            writer.put_item(Item={**row, **{name: Decimal(row[name]) for name in NUMBERS}})


def write_share(key, share, shares):
    client = boto3.client("dynamodb", config=Config(max_pool_connections=THREADS, parameter_validation=False))

    def put(rows):
        items = [{name: {"N" if name in NUMBERS else "S": cell} for name, cell in row.items()} for row in rows]
        client.batch_write_item(RequestItems={"target": [{"PutRequest": {"Item": item}} for item in items]})

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(put, itertools.batched(itertools.islice(read_rows(key), share, None, shares), 25)))


def tuned(key):
    """A process for each core, threads in each, raw attribute values and no validation."""
    shares = os.cpu_count()
    with multiprocessing.get_context("fork").Pool(shares) as pool:
        pool.starmap(write_share, [(key, share, shares) for share in range(shares)])


if __name__ == "__main__":
    start = time.perf_counter()
    {"scan_and_write": scan_and_write, "batch_writer": batch_writer, "tuned": tuned}[sys.argv[1]](sys.argv[2])
    print(time.perf_counter() - start)
