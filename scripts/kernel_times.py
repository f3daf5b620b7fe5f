#!/usr/bin/env python3
"""Runs a pipeline on the GPU, and prints the share of the time that each kernel takes, and that the GPU is idle.

    kernel_times.py pipelines/merger.yaml --set all.bodies=1e6 --set "time.end=250 Myr"

Needs the installed package, and PyTorch, whose profiler reads CUPTI.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

import treefall

ON_THE_GPU = {"kernel", "gpu_memcpy", "gpu_memset"}
SMALLEST_SHARE = 0.005


def trace(pipeline: Path, settings: dict[str, str]) -> list[dict[str, Any]]:
    """What the GPU did, in order of time. `ts` and `dur` are in microseconds."""
    profiler = import_module("torch.profiler")
    with tempfile.TemporaryDirectory() as directory:
        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
            treefall.run(pipeline, output=f"{directory}/run", set=settings, backend="cuda", quiet=True)
        profile.export_chrome_trace(f"{directory}/trace.json")
        events = json.loads(Path(directory, "trace.json").read_bytes())["traceEvents"]
    return sorted((event for event in events if event.get("cat") in ON_THE_GPU), key=lambda event: event["ts"])


def name_of(event: dict[str, Any]) -> str:
    """Without namespaces and arguments. A kernel that only loops, as in loop<&body>, takes its body's name."""
    signature = re.sub(r"(\w+|\(anonymous namespace\))::|void ", "", event["name"])
    return re.split(r"\W", signature.split("<&")[-1].lstrip("("))[0] if event["cat"] == "kernel" else "copies and fills"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pipeline", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()

    events = trace(options.pipeline, dict(setting.split("=", 1) for setting in options.set))
    steady = events[len(events) // 3 : -len(events) // 20]  # without the first calibration and the last output
    elapsed = steady[-1]["ts"] + steady[-1]["dur"] - steady[0]["ts"]
    shares: dict[str, float] = defaultdict(float)
    for event in steady:
        shares[name_of(event)] += event["dur"] / elapsed
    shares["idle"] = 1 - sum(shares.values())
    for name, share in sorted(shares.items(), key=lambda item: -item[1]):
        if share >= SMALLEST_SHARE:
            print(f"{share:7.1%}  {name}")


if __name__ == "__main__":
    main()
