"""Every pair of features, in drawn pipelines, is refused by name, or holds its accuracy and resumes to its bits."""

import itertools
import json
import random

import h5py
import numpy as np
import pytest

import boxes
from support import attribute, read, results, snapshots, unsanitized, write_bodies

import treefall  # isort: skip

pytestmark = [unsanitized, pytest.mark.filterwarnings("ignore::UserWarning")]

FEATURES = ["block steps", "ranks", "tracers", "carried", "own softening", "moving field", "backward", "box", "stage"]
REFUSED = {
    frozenset({"box", "own softening"}): "softening_from: does not go with a cosmological run",
    frozenset({"box", "moving field"}): "external does not go with a cosmological run",
    frozenset({"box", "backward"}): "cannot go backwards",
    frozenset({"ranks", "stage"}): "has no stage 'brake'",  # a program's runs have one rank
}
COUNT, TRACERS, SOFTENING, BOX = 2500, 300, 0.02, 10


@treefall.stage()
def brake(step):
    step["Velocities"] = 0.99 * step["Velocities"]
    step["Coordinates"] = step["Coordinates"] + [1e-3, 0, 0]


def pairs_in(features):
    return set(map(frozenset, itertools.combinations(features, 2)))


def draw_until_all_pairs_have_met(seed):
    rng, left, drawn = random.Random(seed), pairs_in(FEATURES) - REFUSED.keys(), []
    while left:
        features = [feature for feature in FEATURES if rng.random() < 0.5]
        if pairs_in(features) & left and not pairs_in(features) & REFUSED.keys():
            drawn.append(features)
            left -= pairs_in(features)
    return drawn


def write_inputs(features):
    rng = np.random.default_rng(len("".join(features)))
    x = rng.normal(size=(COUNT + TRACERS, 3)) * rng.choice([0.1, 1, 3], (COUNT + TRACERS, 1))
    v, ids = 0.3 * rng.normal(size=x.shape), 1 + rng.permutation(len(x))
    if "box" in features:
        x %= BOX
        boxes.write_box("in.hdf5", x[:COUNT], 100 * v[:COUNT], BOX, 0.5)
    else:
        write_bodies("in.hdf5", x[:COUNT], v[:COUNT])
    write_bodies("tracers.hdf5", x[COUNT:], v[COUNT:], ids=ids[COUNT:] + 10**6, kind=2)
    with h5py.File("in.hdf5", "a") as f:
        f["PartType1/ParticleIDs"][:], f["PartType1/Label"] = ids[:COUNT], 7 * ids[:COUNT]
        f["PartType1/Length"] = SOFTENING * rng.uniform(0.5, 3, COUNT)


def pipeline_with(features):
    def chosen(feature, options):
        return options if feature in features else type(options)()

    init = {"file": "in.hdf5"} | chosen("carried", {"carry": ["Label"]})
    field = {"profile": "plummer", "centre": [[t, 3 * t, 0, 0] for t in (0.5 if "box" in features else -1, 1)]}
    stages = [
        {"init": init | chosen("own softening", {"softening_from": "Length"})},
        *chosen("tracers", [{"init": {"file": "tracers.hdf5", "tracers": True}}]),
        "tree",
        {"force": {"softening": SOFTENING, "kernel": "spline"}},
        *chosen("moving field", [{"external": field}]),
        {"integrate": {"levels": 4 if "block steps" in features else 1}},
        *chosen("stage", ["brake"]),
        "diagnose",
        {"write": {"fields": ["acceleration"]}},
    ]
    start, span = (0.5, 0.01) if "box" in features else (0, 0.2)
    time = {"start": start, "end": start + (-span if "backward" in features else span), "step": span / 4}
    return {"time": time, "stages": stages} | chosen("box", {"units": "cosmological"})


def start(run, features, output, stops):
    pipeline = pipeline_with(features)
    if "stage" in features and stops:
        with pytest.raises(treefall.Stopped):
            treefall.run(pipeline, output=output, backend=run.backend, max_walltime=1e-3, quiet=True)
    elif "stage" in features:
        treefall.run(pipeline, output=output, backend=run.backend, quiet=True)
    else:
        flags = ["--max-walltime", "0.001 s"] * stops
        run(json.dumps(pipeline), *flags, output=output, ranks=1 + 2 * ("ranks" in features), status=75 * stops)


def force_errors(features, path):
    x, mass, time = read(path, "Coordinates"), read(path, "Masses"), attribute(path, "Header", "Time")
    lengths = read(path, "Softening") if "own softening" in features else np.full(len(x), SOFTENING)
    rows = np.arange(0, len(x), 14)
    pairs, found = np.maximum.outer(lengths[rows], lengths), read(path, "Acceleration")[rows]
    if "box" in features:
        right = boxes.ewald(x[rows], x, boxes.G * mass, BOX, pairs)[0] / time**2
        return np.linalg.norm(found - right, axis=1) / np.linalg.norm(right, axis=1)
    d = x - x[rows, None]
    r = np.maximum(np.linalg.norm(d, axis=2), 1e-30)
    right = np.einsum("ij,ijk->ik", mass * boxes.spline(r / (2.8 * pairs))[1] / r**3, d)
    offset = [3 * time, 0, 0] - x[rows]
    external = ("moving field" in features) * offset / ((offset**2).sum(axis=1, keepdims=True) + 1) ** 1.5
    return np.linalg.norm(found - external - right, axis=1) / np.linalg.norm(right, axis=1)


@pytest.mark.parametrize("features", draw_until_all_pairs_have_met(1), ids="+".join)
def test_features_together_hold_the_accuracy_and_resume(run, features):
    write_inputs(features)
    start(run, features, "unbroken", stops=False)
    for stops in (True, True, False):
        start(run, features, "out", stops)
    assert results("out") == results("unbroken")
    assert np.percentile(force_errors(features, snapshots()[1]), 98) < 1e-3
    if "carried" in features:
        with h5py.File(snapshots()[1]) as f:
            assert np.array_equal(f["PartType1/Label"][:], 7 * f["PartType1/ParticleIDs"][:])


@pytest.mark.parametrize("pair", [sorted(pair) for pair in REFUSED], ids="+".join)
def test_the_other_pairs_are_refused_by_name(cpu, pair):
    write_inputs(pair)
    message = cpu(json.dumps(pipeline_with(pair)), ranks=1 + ("ranks" in pair), status=2).stderr
    assert REFUSED[frozenset(pair)] in message
