#!/usr/bin/env python3
"""Plots one run, or several side by side, as treefall.plot does."""

import argparse
import sys
from pathlib import Path

# Without pip, the package is in the checkout, or beside the installed pipelines.
sys.path += [str(Path(__file__).resolve().parents[1] / place) for place in ("src/python", "python")]

import treefall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN_DIRECTORY")
    parser.add_argument("--output", default="runs.png", help="the default is runs.png")
    arguments = parser.parse_args()
    try:
        treefall.plot(*arguments.runs).savefig(arguments.output)
    except treefall.BadInput as error:
        parser.error(str(error))
    print(arguments.output)


if __name__ == "__main__":
    main()
