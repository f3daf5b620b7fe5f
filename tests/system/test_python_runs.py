"""treefall.run and treefall.Simulation, beside the command."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from support import checkpoints, direct_sum, read, results, snapshots, unsanitized
from support import treefall as command

import treefall  # isort: skip

pytestmark = unsanitized

PIPELINE = """
time: {end: 0.5, step: 0.0625}
stages:
  - init: {name: halo, profile: hernquist, bodies: 1500, black_hole_mass: 0.01}
  - tree
  - force: {softening: 0.01}
  - external: {profile: plummer}
  - integrate: {levels: auto}
  - diagnose
  - analyse: {every: 0.25}
  - write: {every: 0.125, fields: [acceleration, potential]}
  - render: {every: 0.25, pixels: 32}
"""


@pytest.fixture
def options(run):
    Path("p.yaml").write_text(PIPELINE)
    return {"backend": run.backend, "quiet": True}


def bodies(count=300):
    rng = np.random.default_rng(0)
    return {"Coordinates": rng.normal(size=(count, 3)), "Velocities": rng.normal(size=(count, 3)), "Masses": 1 / count}


def of_arrays(arrays, **init):
    stages = [{"init": {"arrays": arrays, **init}}, "tree", {"force": {"softening": 0.1}}, "integrate", "diagnose"]
    return {"time": {"end": 0.2, "step": 0.05}, "stages": [*stages, {"write": {"every": 0.1}}]}


@pytest.mark.parametrize("levels", ["1", "auto"])
def test_python_and_the_command_give_the_same_bits_and_resume_each_other(run, options, levels):
    changes, flags = {"integrate.levels": levels}, ["--set", f"integrate.levels={levels}"]
    run(Path("p.yaml"), *flags, output="command")
    options |= {"set": changes}
    with pytest.warns(UserWarning, match="shorter step") if levels == "1" else np.errstate():
        assert treefall.run("p.yaml", output="python", **options).state == "complete"
        with treefall.Simulation("p.yaml", output="both", **options) as simulation:
            simulation.advance(0.1)
            assert simulation["Velocities"].shape == (1501, 3)
            assert (simulation.time, simulation.is_complete) == (0.125, False)
    run(Path("p.yaml"), *flags, "--max-walltime", "0.001 s", output="both", status=75)
    treefall.run(Path("p.yaml"), output="both", **options)
    assert results("command") == results("python") == results("both")


def test_a_simulation_shows_what_a_snapshot_holds(options):
    with treefall.Simulation("p.yaml", output="out", **options) as simulation:
        simulation.advance(0.25)
        names = ("Coordinates", "Velocities", "Masses", "ParticleIDs", "Acceleration", "Potential")
        seen = {name: simulation[name] for name in names}
        assert simulation["ParticleTypes"].tolist() == [1] * 1500 + [5]
        assert simulation.get("Masses", like=np.float32([])).dtype == np.float32
        with pytest.raises(ValueError, match="no column 'Mases'; the nearest is 'Masses'"):
            simulation["Mases"]
        with pytest.raises(ValueError, match="only a stage"):
            simulation["Masses"] = 1
    for name, values in seen.items():
        stored = read(snapshots()[2], name)
        assert values == pytest.approx(stored, rel=0 if stored.dtype != np.float32 else 2e-7, abs=0)
    with pytest.raises(ValueError, match="closed"):
        simulation.advance()


def test_a_complete_run_is_left_alone_and_fresh_starts_anew(options, capsys):
    treefall.run("p.yaml", output="out", set={"time.end": 0}, **options)
    before = checkpoints()[-1].stat().st_mtime_ns
    treefall.run("p.yaml", output="out", set={"time.end": 0}, backend=options["backend"])
    assert "is complete" in capsys.readouterr().err
    assert checkpoints()[-1].stat().st_mtime_ns == before
    with pytest.raises(ValueError, match=r"halo\.bodies was 1500, and is now 9"):
        treefall.run("p.yaml", output="out", set={"halo.bodies": 9}, **options)
    old = treefall.open("out").snapshots[0]
    again = treefall.run("p.yaml", output="out", set={"halo.bodies": 9, "time.end": 0}, fresh=True, **options)
    assert len(again.snapshots[0]["Masses"]) == 10
    with pytest.raises(ValueError, match="now holds another run"):
        old["Masses"]


def test_bad_input_has_the_commands_message(run, options):
    expected = run.refuses(Path("p.yaml"), "--set", "force.softning=1").removeprefix("treefall: ").strip()
    with pytest.raises(treefall.BadInput) as raised:
        treefall.run("p.yaml", set={"force.softning": 1}, **options)
    assert str(raised.value) == expected
    assert not Path("runs").exists()


def test_arrays_are_checkpointed_and_resumed_like_any_bodies(run, options):
    arrays = bodies() | {"ParticleTypes": 1 + np.arange(300) % 2, "Age": np.arange(300, dtype=np.int16)}
    arrays |= {"Softening": np.linspace(0.05, 0.1, 300)}
    pipeline = of_arrays(arrays)
    whole = treefall.run(pipeline, output="whole", **options)
    first = whole.snapshots[0]
    rows = first["ParticleIDs"].astype(int) - 1
    assert all(np.array_equal(first[name], arrays[name][rows]) for name in arrays.keys() - {"Masses"})
    with treefall.Simulation(pipeline, output="out", **options) as simulation:
        assert np.array_equal(simulation["Age"], rows)
        assert len(checkpoints()) == 1
    run(Path("out/pipeline.yaml"), "--max-walltime", "0.001 s", status=75)
    with pytest.raises(ValueError, match=r"init\.arrays has changed"):
        treefall.run(of_arrays(arrays | {"Masses": 1}), output="out", **options)
    treefall.run(pipeline, output="out", **options)
    assert results("out") == results("whole")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Velocities": np.zeros((3, 300))}, r"Velocities: expected the shape \(300, 3\), and found \(3, 300\)"),
        ({"Masses": np.ones(2)}, r"Masses: expected the shape \(300,\)"),
        ({"Masses": -1}, "row 0.*mass"),
        ({"Velocities": np.full((300, 3), np.nan)}, "row 0.*not finite"),
        ({"ParticleTypes": 0}, "must be from 1 to 5"),
        ({"ParticleIDs": np.ones(300, int)}, "ID"),
        ({"softening": 1}, "Did you mean Softening"),
        ({"ParticleIDs": np.arange(300) + 0.5}, "whole numbers"),
        ({"a/b": np.ones(300)}, "cannot name a dataset"),
        ({"Age": np.ones(3)}, "Age: expected the shape"),
        ({"Coordinates": np.empty((0, 3)), "Velocities": np.empty((0, 3))}, "no bodies"),
    ],
)
def test_bad_arrays_are_named_and_nothing_is_written(change, message):
    with pytest.raises(ValueError, match=message):
        treefall.run(of_arrays(bodies() | change), output="runs/refused", backend="cpu", quiet=True)
    assert not Path("runs").exists()


def test_quantities_in_a_pipeline_are_converted_or_refused():
    u = pytest.importorskip("astropy.units")
    arrays = {"Coordinates": [[500, 0, 0]] * u.pc, "Velocities": [[0, 2000, 0]] * u.m / u.s, "Masses": 1e8 * u.Msun}
    init = {"arrays": arrays, "position": [0, 0, 1] * u.Mpc, "rotation": [0, 0, np.pi / 2] * u.rad}
    pipeline = {"units": "galactic", "time": {"start": 2 * u.Gyr}, "stages": [{"init": init}, "write"]}
    snapshot = treefall.run(pipeline, output="out", quiet=True).snapshots[0]
    found = [*snapshot["Coordinates"][0], *snapshot["Velocities"][0], *snapshot["Masses"], snapshot.time]
    assert found == pytest.approx([0, 0.5, 1000, -2, 0, 0, 0.01, 2 / 0.977792222], abs=1e-8)
    with pytest.raises(ValueError, match="N-body units"):
        treefall.run(pipeline | {"units": "nbody", "time": {}}, output="nominal", quiet=True)
    arrays["Masses"] = 1
    with pytest.raises(ValueError, match="Masses needs a unit"):
        treefall.run(pipeline, output="mixed", quiet=True)


def test_astropys_coordinates_place_an_init():
    u, coordinates = pytest.importorskip("astropy.units"), pytest.importorskip("astropy.coordinates")
    seen = {"ra": 283.8 * u.deg, "dec": -30.5 * u.deg, "distance": 26 * u.kpc, "radial_velocity": 142 * u.km / u.s}
    seen |= {"pm_ra_cosdec": -2.7 * u.mas / u.yr, "pm_dec": -1.4e-3 * u.arcsec / u.yr}
    right = coordinates.SkyCoord(**seen).galactocentric

    def place(observed):
        pipeline = {"units": "galactic", "stages": [{"init": {"bodies": 1, "observed": observed}}, "write"]}
        snapshot = treefall.run(pipeline, output="out", fresh=True, quiet=True).snapshots[0]
        return [*snapshot["Coordinates"][0], *snapshot["Velocities"][0]]

    for observed in seen, coordinates.SkyCoord(**seen).galactic, coordinates.SkyCoord(right):
        assert place(observed) == pytest.approx([*right.cartesian.xyz.value, *right.velocity.d_xyz.value], abs=1e-3)
    for missing in "distance", "radial_velocity":
        with pytest.raises(ValueError, match="with a distance, proper motions and a radial velocity"):
            place(coordinates.SkyCoord(**{name: value for name, value in seen.items() if name != missing}))


def test_a_length_may_be_over_h():
    u, h = pytest.importorskip("astropy.units"), pytest.importorskip("astropy.cosmology.units").littleh
    model = {"omega_matter": 0.3, "omega_baryon": 0.05, "h": 0.7, "sigma8": 0.8, "n_s": 1}
    pipeline = {"units": "cosmological", "cosmology": model, "box": 100 * u.Mpc / h, "time": {"start": 0.02}}
    pipeline["stages"] = [{"init": {"profile": "2lpt", "bodies": 64}}, "write"]
    assert treefall.run(pipeline, output="out", quiet=True).snapshots[0].box == pytest.approx(100)


def test_times_may_have_units():
    pipeline = of_arrays(bodies(9)) | {"units": "galactic"}
    with treefall.Simulation(pipeline, output="out", quiet=True) as simulation:
        simulation.advance("97 Myr")
        assert simulation.time / simulation.in_run_units("1 Myr", "time") == pytest.approx(97.7792222)
        assert ("Masses" in simulation, "Age" in simulation) == (True, False)


def test_a_stop_frees_the_directory_even_if_a_child_lives_on(options):
    simulation = treefall.Simulation("p.yaml", output="out", max_walltime=1e-3, **options)
    with multiprocessing.get_context("fork").Pool(1):
        with pytest.raises(treefall.Stopped):
            simulation.advance()
        assert treefall.run("p.yaml", output="out", **options).state == "complete"


def test_text_in_a_dict_stays_text():
    output = "a: 'b', \"c\" #d é"
    stages = [{"init": {"bodies": np.int64(3), "name": "null", "position": np.arange(3)}}, "write"]
    assert treefall.run({"output": output, "stages": stages}, quiet=True).directory == Path(output).resolve()
    assert len(treefall.open(output).snapshots[0].component("null")["Masses"]) == 3


def test_a_time_limit_raises_with_a_checkpoint(options):
    with pytest.raises(treefall.Stopped, match="the time limit"):
        treefall.run("p.yaml", output="out", max_walltime=1e-3, **options)
    assert treefall.open("out").state == "stopped"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_answered_with_a_checkpoint_and_then_has_its_effect(run, options, number):
    script = f"""
import signal, treefall
signal.signal(signal.SIGINT, signal.default_int_handler)
treefall.run("p.yaml", output="out", set={{"time.end": 1e4, "all.every": 1e3}}, backend="{run.backend}")
"""
    process = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not (snapshots() and len(treefall.open("out").diagnostics["time"]) > 2):
        time.sleep(0.01)
    assert treefall.open("out").state == "running"
    Path("copy").mkdir()  # as `cp -al` would make it, but with no race against the run's files
    for name in "pipeline.yaml", ".treefall-lock":
        Path("copy", name).hardlink_to(Path("out", name))
    assert (treefall.open("copy").state, treefall.open("out").state) == ("stopped", "running")
    process.send_signal(number)
    log = process.communicate(timeout=60)[1]
    assert (process.returncode, "KeyboardInterrupt" in log) == (-number, number == signal.SIGINT)
    assert treefall.open("out").state == "stopped"
    assert "time 0 of" not in command("info", "out").stdout


def test_a_long_run_shows_its_progress(options, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)

    @treefall.observer()
    def dawdle(step):
        time.sleep(0.11)

    pipeline = {
        "time": {"end": 8, "step": 1},
        "stages": [{"init": {"bodies": 1}}, "tree", "force", "integrate", "dawdle", "write"],
    }
    treefall.run(pipeline, output="out", backend=options["backend"])
    assert "| time " in capsys.readouterr().err


def test_runs_in_threads_give_the_bits_of_a_lone_one_and_do_not_share_a_directory(options):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: treefall.run("p.yaml", output=name, **options), "abc"))
    with treefall.Simulation("p.yaml", output="lone", **options) as simulation:
        with pytest.raises(ValueError, match="another run is using"):
            treefall.run("p.yaml", output="lone", **options)
        os.chdir("a")
        simulation.advance()
    os.chdir("..")
    assert results("a") == results("b") == results("c") == results("lone")


def test_the_potential_of_a_run_is_that_of_its_arrays(options):
    arrays = bodies()
    with treefall.Simulation(of_arrays(arrays), output="out", **options) as simulation:
        expected = direct_sum(arrays["Coordinates"], np.full(300, 1 / 300), 0.1, range(300))[1]
        assert simulation["Potential"] == pytest.approx(expected, rel=1e-3)
