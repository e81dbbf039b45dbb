"""Estimates pi on Spark, in local mode. It needs Java 17 and `pip install pyspark`."""

import os
import random
import sys

from pyspark.sql import SparkSession

from mulga import njit

TASKS = 20
POINTS_IN_A_TASK = 5_000_000


@njit
def count_inside(seed, points):
    random.seed(seed)  # each task draws its own points, whichever worker runs it
    inside = 0
    for _ in range(points):
        if random.random() ** 2 + random.random() ** 2 < 1.0:
            inside += 1
    return inside


def run_task(seed):
    """Also says whether this worker had to compile the function."""
    is_new = not count_inside.signatures
    return count_inside(seed, POINTS_IN_A_TASK), is_new


def main() -> None:
    # Spark's workers must run a Python of the same version that has Mulga.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with builder.getOrCreate() as spark:
        seeds = spark.sparkContext.parallelize(range(TASKS), TASKS)
        counts, compiles = zip(*seeds.map(run_task).collect())
    print(f"pi is about {4 * sum(counts) / (TASKS * POINTS_IN_A_TASK):.4f}")
    print(f"{len(counts)} tasks compiled the function {sum(compiles)} times")


if __name__ == "__main__":
    main()
