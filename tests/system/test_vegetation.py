"""The vegetation model, against a plain NumPy version of its scheme and that scheme's known answers."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from matplotlib.image import imread

from support import PROGRAM, ROOT, checkpoints, diagnostics, results, slow, treefall

FIELDS = ("biomass", "head", "nutrient")
UNIFORM = np.array([322.5, 0.2614379085, 1.05])
DEFAULTS = {
    "precipitation": 0.5,
    "nutrient_input": 0.75,
    "slope": 0,
    "growth": 0.2,
    "uptake": 0.002,
    "recycling": 0.1,
    "plant_loss": 0.2,
    "plant_diffusion": 2,
    "transpiration": 0.005,
    "evaporation": 0.3,
    "conductivity": 500,
    "anisotropy": 1,
    "porosity": 0.7,
    "nutrient_loss": 0.1,
    "nutrient_diffusion": 10,
    "wilting_head": 0,
    "unstressed_head": 1,
    "cell_size": 2,
}
BARE = "model: vegetation"


def maps(directory="out"):
    return sorted(Path(directory).glob("map_*.hdf5"))


def fields(path):
    with h5py.File(path) as f:
        return np.array([f[name][:] for name in FIELDS])


def write_fields(state, **attributes):
    with h5py.File("in.hdf5", "w") as f:
        f.update(dict(zip(FIELDS, state, strict=True)))
        f.attrs.update(attributes)


def grow(run, *flags, output="out", **options):
    """Options are those of grow, unless their names say otherwise."""
    settings = (
        f"--set={key.replace('__', '.') if '__' in key else 'grow.' + key}={value}" for key, value in options.items()
    )
    return run(BARE, *flags, *settings, output=output)


def reference_step(state, dt, **changed):
    p, (B, H, N) = {**DEFAULTS, **changed}, state
    dx, C = p["cell_size"], N / (p["porosity"] * H)
    f = np.clip((H - p["wilting_head"]) / (p["unstressed_head"] - p["wilting_head"]), 0, 1)
    dB = p["growth"] * C * B * f - (p["recycling"] + p["plant_loss"]) * B
    dW = p["precipitation"] - (p["transpiration"] * B + p["evaporation"]) * f
    dN = p["nutrient_input"] - p["uptake"] * (C * B * f - p["recycling"] / p["growth"] * B) - p["nutrient_loss"] * N
    for axis, k, s in [(1, p["conductivity"], p["slope"]), (0, p["conductivity"] * p["anisotropy"], 0)]:
        next_H, next_C = np.roll(H, -1, axis), np.roll(C, -1, axis)
        q = k * (H + next_H) / 2 * (s - (next_H - H) / dx)
        G = np.maximum(p["porosity"] * (H + next_H) / 2 * p["nutrient_diffusion"] / dx, abs(q) / 2)
        carried = q * (C + next_C) / 2 - G * (next_C - C)
        dW, dN = dW - (q - np.roll(q, 1, axis)) / dx, dN - (carried - np.roll(carried, 1, axis)) / dx
        dB += p["plant_diffusion"] * (np.roll(B, 1, axis) + np.roll(B, -1, axis) - 2 * B) / dx**2
    return state + dt * np.array([dB, dW / p["porosity"], dN])


def measures(biomass, cell_size=2):
    power = abs(np.fft.fft2(biomass - biomass.mean())) ** 2
    frequency = np.hypot(*np.meshgrid(*(np.fft.fftfreq(n, cell_size) for n in biomass.shape[::-1])))
    return biomass.mean(), (biomass > biomass.mean()).mean(), power.sum() / (power * frequency).sum()


SHAPES = [(1, 1), (1, 7), (2, 1), (3, 2), (17, 257), (33, 129), (5, 600), (700, 31), (1500, 1501)]


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-13), ("float32", 2e-6)])
@pytest.mark.parametrize("seed", range(len(SHAPES)))
def test_any_grid_with_any_parameters_takes_the_references_steps(run, seed, precision, tolerance):
    rng = np.random.default_rng(seed)
    state = UNIFORM[:, None, None] * rng.uniform(0.3, 1.7, (3, *SHAPES[seed]))
    options = {name: value * rng.uniform(0.6, 1.4) for name, value in DEFAULTS.items()}
    options |= {"slope": rng.uniform(0, 0.02), "wilting_head": 0.15, "unstressed_head": 0.35}
    write_fields(state, Time=3)
    simd = {"TREEFALL_SIMD": "portable"} if seed % 2 else {}
    stages = {"stages": [{"init": {"file": "in.hdf5"}}, {"grow": {**options, "precision": precision}}, "write"]}
    run(json.dumps({"model": "vegetation", "time": {"end": 3 + 2**-12, "step": 2**-13}, **stages}), env=simd)
    expected = reference_step(reference_step(state, 2**-13, **options), 2**-13, **options)
    assert fields(maps()[-1]).dtype == precision
    assert abs(fields(maps()[-1]) / expected - 1).max() < tolerance
    assert abs(state / expected - 1).max(axis=(1, 2)).min() > 2 * tolerance


def test_the_uniform_state_is_steady(run):
    grow(run, init__noise=0, init__cells=[5, 3], time__end=10)
    for path in maps():
        assert fields(path) == pytest.approx(np.broadcast_to(UNIFORM[:, None, None], (3, 3, 5)), rel=1e-10)
    table = diagnostics()
    assert table["time"].tolist() == list(range(11))
    assert abs(np.array([table[name] for name in ("water_gain", "nutrient_gain", "cover", "wavelength")])).max() < 1e-12


@pytest.mark.parametrize(("wavelength", "rate"), [(16, -0.118567), (36, 0.113810), (128, -0.098723)])
def test_a_small_wave_grows_at_its_rate(run, wavelength, rate):
    wave = np.cos(2 * np.pi * 2 * np.arange(wavelength // 2) / wavelength)
    state = np.array([322.5, 0.5 / 1.9125, 1.05])[:, None, None] * np.ones((3, 2, len(wave)))
    state[0] *= 1 + 1e-6 * wave
    write_fields(state)
    grow(run, init__file="in.hdf5", time__end=40, write__every=20)
    sizes = [(fields(path)[0, 0] - 322.5) @ wave for path in maps()]
    assert np.log(sizes[2] / sizes[1]) / 20 == pytest.approx(rate, abs=1e-6)
    assert diagnostics()["wavelength"][-1] == pytest.approx(wavelength, rel=1e-4)


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-7), ("float32", 1e-5)])
def test_the_deterministic_case(run, precision, tolerance):
    def summary(step):
        options = {"slope": 0.01, "anisotropy": 0.5, "wilting_head": 0.25, "unstressed_head": 0.35}
        grow(run, "--fresh", init__file="in.hdf5", time__end=1, time__step=step, precision=precision, **options)
        return np.array([[f.mean(), f.min(), f.max(), f[5, 9]] for f in fields(maps()[-1]).astype(float)])

    y, x = 2 * np.pi * np.indices((32, 32)) / 32
    write_fields(
        [250 + 100 * np.cos(x) * np.cos(2 * y) + 50 * np.sin(2 * x + y), 0.3 + 0.1 * np.cos(x + y), 1 + 0.5 * np.sin(x)]
    )
    known = [
        [258.60840, 126.50000, 385.19687, 242.39120],
        [0.28214730, 0.27369599, 0.29537877, 0.28238635],
        [1.0524505, 0.79692465, 1.3179639, 1.2083714],
    ]
    found = summary(0.002)
    assert found == pytest.approx(np.array(known), rel=tolerance)
    if precision == "float64":
        changes = [
            [2.3e-3, -2.0e-3, 8.3e-3, -2.2e-2],
            [-2.3e-7, -3.7e-7, 2.4e-7, 2.0e-6],
            [-3.6e-5, -4.8e-5, -1.3e-4, 1.6e-4],
        ]
        assert summary(0.001) - found == pytest.approx(np.array(changes), rel=0.05)


def test_the_budgets_close_in_every_step_under_changing_rain(run):
    grow(
        run,
        init__cells=[37, 20],
        time__end=0.2,
        diagnose__every=0.002,
        slope=0.01,
        precipitation="[[0.05, 0.2], [0.15, 900 mm/yr]]",
    )
    table, state = diagnostics(), fields(maps()[-1])
    assert table["precipitation"] == pytest.approx(np.interp(table["time"], [0.05, 0.15], [0.2, 0.9]))
    assert np.diff(table["water"]) == pytest.approx(0.002 * table["water_gain"][:-1], abs=1e-14)
    assert np.diff(table["total_nutrient"]) == pytest.approx(0.002 * table["nutrient_gain"][:-1], abs=1e-13)
    assert abs(table["water_gain"]).max() > 0.1
    assert [table[f"mean_{name}"][-1] for name in FIELDS] == pytest.approx(state.mean(axis=(1, 2)), rel=1e-13)
    assert (table["water"][-1], table["total_nutrient"][-1]) == pytest.approx(
        (0.7 * state[1].mean(), (state[2] + 0.01 * state[0]).mean())
    )
    assert (table["cover"][-1], table["wavelength"][-1]) == pytest.approx(measures(state[0])[1:])


def test_a_large_grids_wavelength_comes_from_a_window(run):
    y, x = 2 * np.indices((600, 1031))
    write_fields([300 + 100 * np.cos(2 * np.pi * (0.6 * x + 0.8 * y) / 29), *(value + 0 * x for value in UNIFORM[1:])])
    grow(run, init__file="in.hdf5", time__end=0)
    assert diagnostics()["wavelength"][0] == pytest.approx(29, rel=0.005)


@pytest.mark.parametrize(("step", "is_divided"), [(0.00527, False), (0.00529, True), (1, True)])
def test_a_step_is_divided_just_when_it_is_unstable(run, step, is_divided):
    report = grow(run, init__noise=1e-6, init__cells=8, time__end=20 * step, time__step=step).stderr
    assert (diagnostics()["substeps"][-1] > 20) == ("was divided" in report) == is_divided
    assert diagnostics()["substeps"][-1] <= 20 * np.ceil(step / 0.005278 / 0.9)
    assert fields(maps()[-1]).mean(axis=(1, 2)) == pytest.approx(UNIFORM, rel=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"plant_diffusion": 3000}, {"nutrient_diffusion": 4000}, {"precipitation": [[0, 0.5], [0.5, 9]]}],
    ids=str,
)
def test_each_limit_is_watched_as_the_run_goes(run, options):
    common = {"init__cells": 12, "time__end": 1, **options}
    grow(run, **common, time__step=0.25)
    grow(run, **common, time__step=5e-5, output="fine")
    assert fields(maps()[-1]) == pytest.approx(fields(maps("fine")[-1]), rel=5e-3)
    assert diagnostics()["substeps"][-1] < 6000


def count_patches(mask):
    labels = np.where(mask, np.arange(1, mask.size + 1).reshape(mask.shape), 0)
    for _ in range(40):
        labels = mask * np.max([labels, *(np.roll(labels, step, axis) for step in (1, -1) for axis in (0, 1))], axis=0)
    return len(np.unique(labels[mask]))


def elongation(biomass):
    """Above 1 if the pattern varies more along x than along y."""
    return np.diff(biomass, axis=1).std() / np.diff(biomass, axis=0).std()


@slow
@pytest.mark.parametrize(
    ("name", "settings", "known", "stretch"),
    [
        ("spots", [], (336.5, 0.257, 27.3), (0.9, 1.1)),
        ("maze", [], (600.6, 0.457, 27.7), (0.8, 1.25)),
        ("bands", [], (456.2, 0.385, 30.8), (2, np.inf)),
        (
            "bands",
            ["--set=grow.slope=0.015", "--set=grow.anisotropy=1", "--set=grow.precision=float32"],
            (456.5, 0.376, 31.0),
            (0, 0.5),
        ),
    ],
)
def test_the_shipped_patterns(run, name, settings, known, stretch):
    run(ROOT / f"pipelines/{name}.yaml", *settings, "--threads", 1)
    biomass, row = fields(maps()[-1])[0].astype(float), diagnostics()[-1]
    assert (abs(np.array(measures(biomass)) - known) < [0.01 * known[0], 0.03, 2]).all(), measures(biomass)
    assert (row["mean_biomass"], row["cover"], row["wavelength"]) == pytest.approx(measures(biomass))
    assert stretch[0] < elongation(biomass) < stretch[1]
    assert name != "spots" or 23 <= count_patches(biomass > biomass.max() / 3) <= 30


def test_a_pipeline_that_sets_nothing_has_the_defaults_and_one_setting_changes_only_itself(run):
    Path("p.yaml").write_text(BARE)
    plain = treefall("check", "p.yaml").stdout
    assert "start: 0\n  end: 400\n  step: 0.002" in plain
    assert re.findall(r"^- (\w+):", plain, re.MULTILINE) == ["init", "grow", "diagnose", "write", "render"]
    wetter = treefall("check", "p.yaml", "--set=grow.precipitation=0.75").stdout
    assert wetter == plain.replace("precipitation: 0.5", "precipitation: 0.75") != plain
    for rain in (0.5, 0.75):
        grow(
            run,
            time__end=0.004,
            write__every=0.002,
            output=f"{rain}",
            **({"precipitation": rain} if rain != 0.5 else {}),
        )
        first, second, _ = (fields(path) for path in maps(f"{rain}"))
        assert first.shape == (3, 96, 96)
        assert second == pytest.approx(reference_step(first, 0.002, precipitation=rain), rel=1e-13)
        for path in maps(f"{rain}"):
            with h5py.File(path) as f:
                assert dict(f["Parameters"].attrs) == {**DEFAULTS, "precipitation": rain}
                assert f"precipitation: {rain}," in f["Run/pipeline"][()].decode()
    assert np.quantile(first[0] / first[0].mean(), [0, 0.5, 1]) == pytest.approx([0.5, 1, 1.5], abs=0.02)


LONG = """
model: vegetation
time: {end: 16, step: 1}
checkpoint: {every: 0.01 s}
stages: [init: {cells: [150, 90]}, grow: {precipitation: [[0, 0.5], [10, 0.9]]}, diagnose, write: {every: 2},
         render: {every: 2, pixels: 50}]
"""


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_a_killed_run_resumes_bit_for_bit_on_any_number_of_threads(run, precision):
    flags = ["--set", f"grow.precision={precision}"]
    run(LONG, *flags, "--threads", 1, output="unbroken")
    run(LONG, *flags, "--max-walltime", "0.001 s", status=75)
    assert 0 < json.loads(treefall("info", "out", "--json").stdout)["time"] < 0.01  # within the first step
    for _ in range(4):
        newest = checkpoints()[-1]
        process = subprocess.Popen([PROGRAM, *run.arguments(LONG, *flags, "--quiet", "--threads", 2)])
        while checkpoints()[-1] == newest and process.poll() is None:
            time.sleep(0.001)
        process.kill()
        process.wait()
    assert "resuming" in run(LONG, *flags).stderr
    assert results("out") == results("unbroken")
    assert "grow.slope was 0, and is now 0.1" in run(LONG, *flags, "--set", "grow.slope=0.1", status=2).stderr


def test_a_run_from_a_map_lasts_400_years_and_names_changed_parameters(cpu):
    grow(cpu, init__cells=4, time__end=1, anisotropy=0.5)
    result = treefall("check", "p.yaml", f"--set=init.file={maps()[-1]}")
    assert "start: 1\n  end: 401\n" in result.stdout
    assert re.findall(r"grown with (.*)", result.stderr) == ["grow.anisotropy: 0.5, which is now 1"]


def test_a_map_starts_another_run_and_the_engines_commands_serve(cpu):
    grow(cpu, init__cells=[9, 4], time__end=1, write__every=0.5, write__compression=1, output="first")
    grow(cpu, init__file=maps("first")[1], time__end=1, write__precision="float32")
    assert np.array_equal(fields(maps()[-1]), fields(maps("first")[-1]).astype("f4"))
    assert "at time 0.5, with 9 by 4 cells" in treefall("info", maps()[0]).stdout
    assert "up to map_0001.hdf5" in treefall("info", "out").stdout
    assert "--array=0-2" in treefall("slurm", "p.yaml", "--sweep", "grow.precipitation=0.2,0.5,1").stdout
    assert "precipitation" in treefall("stages", "grow").stdout


@pytest.mark.parametrize(("pixels", "shape"), [(60, (20, 60)), (10, (4, 10))])
def test_a_frame_shows_the_field_the_right_way_up(run, pixels, shape):
    state = UNIFORM[:, None, None] * np.ones((3, 10, 30))
    state[1, 3:6, 21:24] = 2
    write_fields(state)
    grow(run, init__file="in.hdf5", time__end=0, render__pixels=pixels, render__field="head")
    light = imread("out/frame_0000.png")[::-1].sum(axis=2)
    y, x = np.nonzero(light == light.max())
    assert light.shape == shape
    assert ((x.mean() + 0.5) * 30 / pixels, (y.mean() + 0.5) * 30 / pixels) == pytest.approx((22.5, 4.5))
    assert np.median(light) == 0


def test_paraview_reads_the_maps(cpu):
    if not shutil.which("pvpython"):
        pytest.skip("pvpython is not installed")
    grow(cpu, init__cells=[9, 4], time__end=1, write__every=0.5, cell_size=3)
    Path("script.py").write_text("""
import numpy as np
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import vtk_to_numpy
reader = simple.OpenDataFile("out/maps.xmf2")
reader.UpdatePipeline(1)
data = servermanager.Fetch(reader)
values = [vtk_to_numpy(data.GetPointData().GetArray(name)) for name in ("biomass", "head", "nutrient")]
np.savez("seen", times=list(reader.TimestepValues), bounds=data.GetBounds(), values=values)
""")
    env = {"PATH": os.pathsep.join([str(Path(shutil.which("pvpython")).parent), "/usr/bin"]), "HOME": str(Path.cwd())}
    subprocess.run(["pvpython", "script.py"], check=True, timeout=300, env=env)
    seen = np.load("seen.npz")
    assert (seen["times"].tolist(), seen["bounds"].tolist()) == ([0, 0.5, 1], [1.5, 25.5, 1.5, 10.5, 0, 0])
    assert np.array_equal(seen["values"].reshape(3, 4, 9), fields(maps()[-1]))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("grow.precipitation=-1", "must be at least 0"),
        ("grow.precipitation=[[0, 1], [1, -1]]", "row 2: must be at least 0"),
        ("grow.porosity=1.5", "must be at most 1"),
        ("grow.wilting_head=2", "must be above wilting_head"),
        ("grow.rain=1", "has no key 'rain'"),
        ("grow.precipitation=0", "no uniform cover of plants is steady"),
        ("grow.nutrient_input=0.05", "no uniform cover of plants is steady"),
        ("units=galactic", "has its own units"),
        ("init.cells=[1e6, 1e6]", "too large"),
        ("init.cells=2.5", "one whole number, or two"),
        ("render.range=[2, 1]", "expected [low, high]"),
        ("stages=[grow]", "grow needs fields: put init before it"),
        ("stages=[init, write, grow]", "put grow before it"),
        ("stages=[init, tree]", "the vegetation model has no stage 'tree'\n"),
    ],
)
def test_refusals(cpu, setting, words):
    assert words in cpu.refuses(BARE, "--set", setting)


@pytest.mark.parametrize(("field", "value"), [(0, np.nan), (0, -1), (1, 0), (2, np.inf)])
def test_a_bad_cell_is_named(cpu, field, value):
    state = np.ones((3, 4, 5))
    state[field, 2, 3] = value
    write_fields(state)
    assert f"in.hdf5: the {FIELDS[field]} in row 2, column 3" in cpu.refuses(BARE, "--set", "init.file=in.hdf5")


@pytest.mark.parametrize(("head", "words"), [(np.ones((5, 4)), "head is shaped (5, 4)"), (np.ones(20), "1 dimensions")])
def test_a_field_of_another_shape_is_refused(cpu, head, words):
    write_fields([np.ones((4, 5)), head, np.ones((4, 5))])
    assert words in cpu.refuses(BARE, "--set", "init.file=in.hdf5")


def test_cells_that_are_not_square_are_refused(cpu):
    write_fields(np.ones((3, 4, 5)))
    with h5py.File("in.hdf5", "r+") as file:
        file.attrs["Spacing"] = [2.0, 5.0]
    assert "Spacing is 2 by 5 m" in cpu.refuses(BARE, "--set", "init.file=in.hdf5")


def test_a_drought_kills_plants_that_can_wilt(cpu):
    rain = [[0, 0.5], [1, 0]]
    grow(cpu, init__cells=1, time__end=40, precipitation=rain, wilting_head=0.05)
    biomass, head, _ = fields(maps()[-1])
    assert biomass.max() < 1e-3 * UNIFORM[0]
    assert head.min() == pytest.approx(0.05)


def test_a_cell_that_runs_dry_fails_the_run_after_a_warning(run):
    state = UNIFORM[:, None, None] * np.ones((3, 1, 8))
    state[1, 0, :4] = 1e-3
    write_fields(state)
    report = run(BARE, "--set=init.file=in.hdf5", "--set=grow.slope=1", status=1).stderr
    assert "a cell may run dry" in report
    assert float(re.search(r"under a millionth .* ranges from (\S+)", report)[1]) < 1e-5
    assert not checkpoints()


@pytest.mark.parametrize("kept", sorted((ROOT / "data").glob("vegetation-*")), ids=lambda path: path.name)
def test_files_of_every_released_format_resume_and_open(run, kept):
    shutil.copytree(kept, "out", ignore=shutil.ignore_patterns("*.yaml"), copy_function=shutil.copyfile)
    Path("out").chmod(0o755)
    run(kept / "pipeline.yaml", "--set", "time.end=0.04")
    grow(run, init__file=kept / "map_0000.hdf5", time__end=0.04, output="anew")
    assert fields(maps()[-1]) == pytest.approx(fields(maps("anew")[-1]), rel=1e-13)
