"""Nsight Compute's command line, and the table that it prints."""

import csv
from collections.abc import Iterable

Row = dict[str, str]


def command(metrics: Iterable[str]) -> list[str]:
    options = "--clock-control none --csv --page raw --print-units base"
    return ["ncu", *options.split(), "--metrics", ",".join(metrics)]


def launches(log: str) -> list[Row]:
    """The table is mixed in with other output, and its first row, which has no ID, gives units."""
    rows = csv.DictReader(line for line in log.splitlines() if line.startswith('"'))
    return [row for row in rows if row["ID"]]


def value(launch: Row, metric: str) -> float:
    return float(launch[metric].replace(",", ""))
