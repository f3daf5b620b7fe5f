"""The energy error of block steps, against their cost."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from support import diagnostics, energy, read, slow, snapshots, write_bodies

SYSTEMS = yaml.safe_load(Path(__file__).with_name("step_trial.yaml").read_text())


def forces_for_each_body(result):
    passes, percent = re.findall(r"block steps: (\d+) passes, (\S+)%", result.stderr)[0]
    return int(passes) * float(percent) / 100


def test_a_cold_clump_keeps_its_energy_with_the_defaults(run):
    result = run("""
time: {end: 1, step: 0.0625}
stages:
  - init: {bodies: 6000, mass: 0.75, virial_ratio: 0, seed: 5}
  - init: {bodies: 2000, mass: 0.25, radius: 0.03, virial_ratio: 0, position: [2, 0, 0], seed: 6}
  - tree
  - force: {softening: 0.01}
  - integrate: {levels: 12}
  - diagnose
  - write
""")
    first, last = (energy(path, 0.01) for path in snapshots())
    assert abs(last / first - 1) < 5e-3
    assert abs(diagnostics()["energy_error"]).max() < 5e-3
    assert forces_for_each_body(result) < 600


@slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_the_default_beats_the_plain_scheme_at_equal_cost(run, system):
    def cost_and_error(*flags):
        found = []
        for seed in range(2):
            result = run(json.dumps(SYSTEMS[system]), "--fresh", "--set", f"main.seed={seed}", *flags)
            found.append([forces_for_each_body(result), abs(diagnostics()["energy_error"]).max()])
        return np.log(np.mean(found, axis=0))

    cost, error = cost_and_error()
    plain = [cost_and_error("--set=integrate.scheme=plain", f"--set=integrate.eta={eta}") for eta in (0.025, 0.0125)]
    costs, errors = np.transpose(plain)
    assert cost < costs[1]
    assert error < np.interp(cost, costs, errors)


def test_an_eccentric_orbit_does_not_drift(run):
    """Fifty orbits, each of which goes down and up seven levels."""
    write_bodies("in.hdf5", [[1.95, 0, 0]], [[0, np.sqrt(0.05 / 1.95), 0]], [0])
    pipeline = f"""
time: {{end: {100 * np.pi}, step: {np.pi / 4}}}
stages: [init: {{file: in.hdf5}}, external, integrate: {{levels: auto, length: 0.01}}, write]
"""
    errors = {}
    for scheme in ("plain", "corrected"):
        run(pipeline, "--set", f"integrate.scheme={scheme}", output=scheme)
        x, v = (np.linalg.norm(read(snapshots(scheme)[-1], name)) for name in ("Coordinates", "Velocities"))
        errors[scheme] = abs(v * v / 2 - 1 / x + 0.5)
    assert errors["corrected"] < errors["plain"] / 10


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_units_do_not_matter(run, scale):
    for name, length in {"one": 1.0, "other": scale}.items():
        write_bodies(f"{name}.hdf5", [[1.9 * length, 0, 0]], [[0, 0.2 * length, 0]], [0])
        pipeline = f"""
time: {{end: 8, step: 0.5}}
stages: [init: {{file: {name}.hdf5}}, external: {{mass: {length**3}}},
         integrate: {{levels: auto, length: {0.01 * length}}}, write]
"""
        run(pipeline, output=name)
    ends = [read(snapshots(name)[-1], "Coordinates") for name in ("one", "other")]
    assert ends[1] / scale == pytest.approx(ends[0], abs=1e-6)
