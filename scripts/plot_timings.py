#!/usr/bin/env python3
"""Draws docs/timings.png from docs/timings.csv. Needs Matplotlib."""

import csv
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
PANELS = {"gpu": "One H100, $2^{24}$ Plummer bodies", "cpu": "One CPU core, $2^{18}$ Plummer bodies"}


def main() -> None:
    with (DOCS / "timings.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    figure = Figure(figsize=(10, 4), layout="constrained")
    for place, (panel, title) in enumerate(PANELS.items(), start=1):
        axes = figure.add_subplot(1, len(PANELS), place, title=title)
        for code in dict.fromkeys(row["code"] for row in rows if row["panel"] == panel):
            points = [row for row in rows if (row["panel"], row["code"]) == (panel, code)]
            errors, times = ([float(row[column]) for row in points] for column in ("p99", "milliseconds"))
            axes.loglog(errors, times, "o--" if "stated" in code else "o-", label=code)
        axes.set(xlabel="force error, 99th percentile", ylabel="milliseconds")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small", loc="lower left")
        axes.set_ylim(bottom=axes.get_ylim()[0] / 3)
    figure.savefig(DOCS / "timings.png", dpi=100)


if __name__ == "__main__":
    main()
