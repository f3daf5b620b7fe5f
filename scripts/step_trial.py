#!/usr/bin/env python3
"""Draws the energy error of block steps against their cost, for each scheme, and prints the points as CSV.

    step_trial.py build/treefall docs/steps.png

A point is the geometric mean over the seeds, for one value of integrate.eta. Needs NumPy, Matplotlib and PyYAML.
"""

import argparse
import json
import re
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

SYSTEMS = Path(__file__).resolve().parents[1] / "tests/system/step_trial.yaml"
ETAS = (0.1, 0.05, 0.025, 0.0125, 0.00625)


def measure(program: str, pipeline: object, settings: list[str]) -> tuple[float, float]:
    """The forces for each body, and the largest |dE/E|."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "p.yaml").write_text(json.dumps(pipeline))
        command = [program, "run", f"{folder}/p.yaml", "--output", f"{folder}/out"]
        command += [f"--set={setting}" for setting in settings]
        log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        errors = np.genfromtxt(f"{folder}/out/diagnostics.csv", delimiter=",", names=True)["energy_error"]
    passes, percent = re.findall(r"block steps: (\d+) passes, (\S+)%", log)[0]
    return int(passes) * float(percent) / 100, float(abs(errors).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("picture")
    parser.add_argument("--seeds", type=int, default=4)
    options = parser.parse_args()

    figure = Figure(figsize=(10, 6), layout="constrained")
    print("system,scheme,eta,forces,energy_error")
    for place, (name, pipeline) in enumerate(import_module("yaml").safe_load(SYSTEMS.read_text()).items(), start=1):
        axes = figure.add_subplot(2, 3, place, title=name, yscale="log")
        for scheme in ("plain", "corrected"):
            points = []
            for eta in ETAS:
                settings = [f"integrate.scheme={scheme}", f"integrate.eta={eta}"]
                runs = [measure(options.program, pipeline, [*settings, f"main.seed={k}"]) for k in range(options.seeds)]
                points.append(np.exp(np.log(runs).mean(axis=0)))
                print(f"{name},{scheme},{eta},{points[-1][0]:.0f},{points[-1][1]:.1e}", flush=True)
            axes.plot(*np.transpose(points), "o-", label=scheme)
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.supxlabel("forces for each body")
    figure.supylabel("largest |ΔE/E|")
    figure.savefig(options.picture, dpi=100)


if __name__ == "__main__":
    main()
