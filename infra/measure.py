"""Measures what each route, and a whole verification, asks of DynamoDB on the emulator."""

import argparse
import json
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections import Counter
from pathlib import Path
from typing import Any

import boto3

import deploy
import emulator
import workload
from tools import ROOT

USAGE = ("gets", "queries", "commits", "read_units", "write_units")
ROUNDS = 20
QUIET_SECONDS = 5

# List prices in us-east-1, in dollars a million.
WRITE_UNIT, READ_UNIT, HTTP_REQUEST, INVOCATION, SQS_REQUEST = 0.625, 0.125, 1.0, 0.2, 0.4
GB_SECOND, LOG_GB = 16.6667, 500_000.0
# The emulator's timings say nothing of Lambda's, so these three are assumed.
FUNCTION_GB, INVOCATION_SECONDS, LOG_BYTES = 0.5, 0.03, 700


class Stack:
    """Calls the API, and reads what the functions logged of it."""

    def __init__(self, outputs: dict[str, str]) -> None:
        self.url, self.group = outputs["Url"], outputs["LogGroup"]
        self.admin_key = deploy.admin_key(outputs)
        self.logs = boto3.client("logs")
        self.requests = 0

    def call(self, line: str, body: Any = None, key: str | None = None) -> Any:
        method, path = line.split(" ")
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {key or self.admin_key}"}
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        self.requests += 1
        try:
            with urllib.request.urlopen(request, timeout=60) as reply:
                is_json = reply.headers.get_content_type() == "application/json"
                return json.loads(reply.read() or "null") if is_json else None
        except urllib.error.HTTPError as error:
            sys.exit(f"{line} gave {error.code}: {error.read().decode()}")

    def lines(self) -> list[dict[str, Any]]:
        pages = self.logs.get_paginator("filter_log_events").paginate(logGroupName=self.group)
        messages = [event["message"] for page in pages for event in page["events"]]
        lines = [json.loads(it) for text in messages for it in text.splitlines() if it.startswith("{")]
        return sorted((it for it in lines if it.get("handler") != "sweep"), key=lambda it: it["timestamp"])

    def settled_lines(self) -> list[dict[str, Any]]:
        """The log, once the functions have stopped adding to it."""
        lines, before = self.lines(), None
        while lines != before:
            time.sleep(QUIET_SECONDS)
            lines, before = self.lines(), lines
        return lines


def table(*rows: tuple[Any, ...]) -> str:
    cells = [
        [f"{round(cell, 3):g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
    ]
    cells.insert(1, ["---"] + ["--:"] * (len(rows[0]) - 1))
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


def route_table(lines: list[dict[str, Any]]) -> str:
    first_calls = {line.get("handler"): line for line in reversed(lines)}
    rows, unmeasured = [], []
    for path, operations in json.loads((ROOT / "docs/openapi.json").read_text())["paths"].items():
        for method, operation in operations.items():
            route = f"`{method.upper()} {path}`"
            if line := first_calls.get(operation["operationId"]):
                rows.append((route, *(line[name] for name in USAGE)))
            else:
                unmeasured.append(route)
    header = ("Route", "Gets", "Queries", "Commits", "Read units", "Write units")
    return table(header, *rows) + (f"\nNot measured: {', '.join(unmeasured)}.\n" if unmeasured else "")


def verification_tables(lines: list[dict[str, Any]], requests: int) -> str:
    used: dict[str, Counter[str]] = {}
    for line in (line for line in lines if line["message"] == "usage"):
        used.setdefault(line["handler"], Counter()).update({name: line[name] for name in USAGE}, calls=1)
    total = sum(used.values(), Counter())
    columns = ("calls", *USAGE)
    rows = [(f"`{handler}`", *(sums[it] / ROUNDS for it in columns)) for handler, sums in used.items()]
    header = ("Function", "Calls", "Gets", "Queries", "Commits", "Read units", "Write units")
    calls = table(header, *rows, ("All", *(total[it] / ROUNDS for it in columns)))

    reminders = sum(line.get("reminders", 0) for line in lines)
    bill = [
        ("DynamoDB write units", total["write_units"], WRITE_UNIT),
        ("DynamoDB read units", total["read_units"], READ_UNIT),
        ("HTTP API requests", requests, HTTP_REQUEST),
        ("SQS requests, three a message", 3 * reminders, SQS_REQUEST),
        ("Lambda invocations", total["calls"], INVOCATION),
        ("Lambda GB-seconds (assumed)", total["calls"] * FUNCTION_GB * INVOCATION_SECONDS, GB_SECOND),
        ("Log kilobytes (assumed)", total["calls"] * LOG_BYTES / 1e3, LOG_GB / 1e6),
    ]
    rows = [(item, count / ROUNDS, price, f"{count / ROUNDS * price:.2f}") for item, count, price in bill]
    cost = sum(count / ROUNDS * price for _, count, price in bill)
    header = ("Item", "Per verification", "$ a million units", "$ a million verifications")
    return f"{calls}\n{table(header, *rows, ('All', '', '', f'{cost:.2f}'))}"


def measure(stack: Stack) -> str:
    keys = workload.register(stack.call)
    workload.call_every_route(stack.call, keys)
    workload.verify(stack.call, keys)
    before, stack.requests = stack.settled_lines(), 0
    for _ in range(ROUNDS):
        workload.verify(stack.call, keys)
    during = stack.settled_lines()[len(before) :]
    return f"{route_table(before)}\n{verification_tables(during, stack.requests)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="infra/measure", description=__doc__)
    parser.add_argument("--binary", type=Path, help="a build of the functions, instead of building one")
    binary = parser.parse_args().binary or deploy.build(None)
    deploy.stop_on_signals()
    with tempfile.TemporaryDirectory(prefix="countersign-") as scratch:
        deploy.pack(binary, Path(scratch))
        with emulator.running(0, Path(scratch)) as (_, address):
            print(measure(Stack(deploy.deploy("measured", {"EmulatorAddress": address}, Path(scratch)))))


if __name__ == "__main__":
    main()
