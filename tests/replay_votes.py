#!/usr/bin/env python3
"""Measures `countersign replay` on public sets of votes, and fails if it falls short of its targets.

FOLDER has a folder for each set, with votes.csv (item,verifier,label) and truth.csv (item,label).
Each seed picks the items that are audited, and so unscored, and shuffles the order.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean

LEAST_ACCURACY = 86.0
MOST_ANSWERS = 50.0
FIGURES = ("majority_accuracy", "accuracy", "share_used")


def replay(binary: Path, folder: Path, audited: float, seed: int) -> list[float]:
    with open(folder / "truth.csv", newline="") as file:
        header, *truth = csv.reader(file)
    with tempfile.NamedTemporaryFile("w", newline="", suffix=".csv") as audits:
        csv.writer(audits).writerows(
            [header, *random.Random(seed).sample(truth, round(audited * len(truth)))]
        )
        audits.flush()
        files = [folder / "votes.csv", "--truth", folder / "truth.csv", "--audits", audits.name]
        printed = subprocess.check_output([binary, "replay", *files, "--seed", str(seed), "--json"])
    report = json.loads(printed)
    return [100 * report[figure] for figure in FIGURES]


def print_means(name: str, rows: list[list[float]]) -> list[float]:
    means = [mean(column) for column in zip(*rows, strict=True)]
    print(f"| {name} | " + " | ".join(f"{figure:.1f}" for figure in means) + " |", flush=True)
    return means


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, default=Path("target/debug/countersign"))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--audited", type=float, default=0.05, help="the share of items")
    arguments = parser.parse_args()
    folders = sorted(votes.parent for votes in arguments.folder.glob("*/votes.csv"))
    if not folders:
        sys.exit(f"{arguments.folder} has no */votes.csv")

    print("| Set | Majority | Adaptive | Answers used |\n|---|---|---|---|")
    sets = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for folder in folders:
            run = partial(replay, arguments.binary, folder, arguments.audited)
            sets.append(print_means(folder.name, list(pool.map(run, range(arguments.seeds)))))
    _, accuracy, answers = print_means("mean", sets)
    if accuracy < LEAST_ACCURACY or answers > MOST_ANSWERS:
        sys.exit(f"short of {LEAST_ACCURACY}% accuracy with at most {MOST_ANSWERS}% of the answers")


if __name__ == "__main__":
    main()
