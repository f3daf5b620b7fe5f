"""Users' own stages and potentials, against the built-in ones and against formulas."""

import numpy as np
import pytest

from support import checkpoints, direct_sum, results, unsanitized

import treefall  # isort: skip

pytestmark = [unsanitized, pytest.mark.filterwarnings("error:.*(force error|has changed)")]


@pytest.fixture
def options(run):
    return {"backend": run.backend, "quiet": True}


def cluster(*more, fields=(), levels=1, end=0.5):
    stages = [{"init": {"profile": "hernquist", "bodies": 1200, "black_hole_mass": 0.01}}, "tree"]
    stages += [
        {"force": {"softening": 0.02}},
        *fields,
        {"integrate": {"levels": levels, "eta": 9 if levels == 1 else 0.01}},
    ]
    stages += [*more, "diagnose", {"write": {"every": 0.25}}, {"render": {"every": 0.25, "pixels": 16}}]
    return {"time": {"end": end, "step": 0.0625}, "stages": stages}


def define_plummer(like=None):
    @treefall.potential(
        options={"mass": treefall.Option("mass"), "speed": treefall.Option("velocity", [0, 0, 0], vector=True)},
        like=like,
    )
    def own_plummer(x, time, mass, speed):
        x[:, 0] -= speed[0] * time
        inverse = ((x * x).sum(1) + 1) ** -0.5
        return -mass * x * inverse[:, None] ** 3, -mass * inverse


BUILT_IN = {"external": {"profile": "plummer", "mass": 2, "centre": [[0, 0, 0, 0], [1, 3, 0, 0]]}}
OWN, OTHER = {"own_plummer": {"mass": 2, "speed": [3, 0, 0]}}, {"external": {"profile": "hernquist"}}


@pytest.mark.parametrize("levels", [1, "auto"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_potential_acts_as_the_built_in_one_does(options, levels, order):
    define_plummer()
    runs = [
        treefall.run(cluster(fields=[field, OTHER][::order], levels=levels, end=0.25), output=name, **options)
        for name, field in (("built_in", BUILT_IN), ("own", OWN))
    ]
    assert np.median(abs(runs[0].snapshots[-1]["Coordinates"] - runs[1].snapshots[-1]["Coordinates"])) < 1e-9
    assert runs[1].diagnostics["external_potential"] == pytest.approx(runs[0].diagnostics["external_potential"], 1e-7)


@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_a_potential_may_stay_on_the_gpu(gpu, package):
    module = pytest.importorskip(package)
    ends = []
    for like in (None, module.empty(0) if package == "cupy" else module.empty(0, dtype=module.float64, device="cuda")):
        define_plummer(like)
        run = treefall.run(cluster(fields=[OWN], levels="auto", end=0.25), output=f"{len(ends)}", quiet=True)
        ends.append(run.snapshots[-1]["Coordinates"])
    assert np.median(abs(ends[0] - ends[1])) < 1e-9


def define_mass_loss():
    @treefall.stage(
        options={"timescale": treefall.Option("time", 2, minimum=0), "label": treefall.Option("text", "a: b")},
        state=["calls"],
        body_state=["lost", "id"],
        columns=["calls", "lost"],
    )
    def mass_loss(step, timescale, label):
        assert label == "a: b"
        ids, masses = step["ParticleIDs"], step["Masses"]
        assert step.state["calls"] == 0 or np.array_equal(step.body_state["id"], ids)
        step["Masses"] = left = masses * np.exp(-step.elapsed / timescale * (ids % 2))
        step.body_state["lost"] += masses - left
        step.body_state["id"] = ids
        step.state["calls"] += 1
        return {"calls": step.state["calls"], "lost": step.body_state["lost"].sum()}


@pytest.mark.parametrize("levels", [1, "auto"])
def test_a_stage_changes_the_right_bodies_and_resumes_to_the_same_bits(options, levels):
    define_mass_loss()
    pipeline = cluster({"mass_loss": {"every": 0.125}}, levels=levels)
    whole = treefall.run(pipeline, output="whole", **options)
    first, last = whole.snapshots[0], whole.snapshots[-1]
    assert last["Masses"] == pytest.approx(first["Masses"] * np.exp(-0.25 * (first["ParticleIDs"] % 2)), 1e-14)
    table = whole.table("mass_loss")
    assert (table["time"].tolist(), table["calls"].tolist()) == ([0, 0.125, 0.25, 0.375, 0.5], [1, 2, 3, 4, 5])
    assert table["lost"][-1] == pytest.approx(first["Masses"].sum() - last["Masses"].sum())
    for until in (0.0625, 0.25, 0.3):
        with treefall.Simulation(pipeline, output="out", **options) as simulation:
            simulation.advance(until)
    with pytest.raises(ValueError, match=r"mass_loss\.timescale was 2, and is now 3"):
        treefall.run(pipeline, output="out", set={"mass_loss.timescale": 3}, **options)
    treefall.run(pipeline, output="out", **options)
    assert results("out") == results("whole")


def test_drag_slows_a_body_as_it_should(options):
    @treefall.stage()
    def drag(step):
        step["Velocities"] = step["Velocities"] * np.exp(-step.elapsed)

    stages = [{"init": {"bodies": 1, "velocity": [1, 0, 0]}}, "tree", "force", "integrate", "drag", "write"]
    last = treefall.run({"time": {"end": 1, "step": 1e-3}, "stages": stages}, output="out", **options).snapshots[-1]
    assert last["Velocities"][0] == pytest.approx([np.exp(-1), 0, 0])
    assert last["Coordinates"][0] == pytest.approx([1 - np.exp(-1), 0, 0], abs=1e-3)


def test_forces_follow_what_a_stage_has_moved(options):
    @treefall.stage()
    def inflate(step):
        step["Coordinates"] = 1.1 * step["Coordinates"]
        step["Masses"] = 0.9 * step["Masses"]

    with treefall.Simulation(cluster("inflate", fields=[OTHER]), output="out", **options) as simulation:
        simulation.advance(0.1)
        x, mass = simulation["Coordinates"], simulation["Masses"]
        expected = direct_sum(x, mass, 0.02, range(len(x)))[1] - 1 / (1 + np.linalg.norm(x, axis=1))
        assert simulation["Potential"] == pytest.approx(expected, rel=1e-3)


def test_an_observer_changes_no_bits_and_a_resume_may_add_it(options):
    @treefall.observer(columns=["potential"])
    def watch(step):
        with pytest.raises(ValueError, match="no observer"):
            step["Masses"] = 1
        return {"potential": step["Masses"] @ step["Potential"] / 2}

    treefall.run(cluster(), output="plain", **options)
    treefall.run(cluster(end=0.25), output="out", **options)
    run = treefall.run(
        cluster({"watch": {"name": "a"}}, {"watch": {"name": "b", "every": 0.25}}), output="out", **options
    )
    assert run.table("a")["potential"] == pytest.approx(run.diagnostics["potential"][5:], 1e-12)
    assert run.table("b")["time"].tolist() == [0.5]
    assert results("plain").items() < results("out").items()


@pytest.mark.parametrize("decorator", [treefall.stage, treefall.potential])
@pytest.mark.parametrize("when", [0, 0.3])
def test_an_exception_comes_back_and_the_run_can_be_resumed(options, decorator, when):
    broken = []

    @decorator()
    def fragile(step, time=None):
        if broken and (step.time if time is None else time) >= when:
            raise ZeroDivisionError("mine")
        return None if time is None else (0 * step, 0 * step[:, 0])

    pipeline = cluster("fragile") if decorator is treefall.stage else cluster(fields=["fragile"])
    pipeline["checkpoint"] = {"every": "2 steps"}
    treefall.run(pipeline, output="whole", **options)
    broken.append(True)
    with pytest.raises(ZeroDivisionError, match="mine"):
        treefall.run(pipeline, output="out", **options)
    assert bool(checkpoints()) == (when > 0)
    broken.clear()
    treefall.run(pipeline, output="out", **options)
    assert results("out") == results("whole")


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda step: step.__setitem__("Masses", -step["Masses"]), "Masses: row 0 is negative"),
        (lambda step: step.__setitem__("Masses", 0), "the total mass cannot go from 1.01 to 0"),
        (lambda step: step.__setitem__("Velocities", np.zeros(3)), "Velocities: expected the shape"),
        (lambda step: step.__setitem__("Acceleration", step["Velocities"]), "only Coordinates, Velocities and Masses"),
        (lambda step: step["Masses"].__setitem__(0, 0), "read-only"),
        (lambda step: step.state.update(new=1), r"declares the state \[\]"),
        (lambda step: {"new": 1}, r"declares the columns \[\]"),
    ],
)
def test_a_stage_that_breaks_the_rules_is_told_so(options, act, message):
    @treefall.stage()
    def rogue(step):
        return act(step)

    with pytest.raises((ValueError, treefall.Failure), match=message):
        treefall.run(cluster("rogue"), output="out", **options)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda x: x, "must return"),
        (lambda x: (x.T, x[:, 0]), "Acceleration: expected the shape"),
        (lambda x: (x, np.full(len(x), np.inf)), "Potential: row 0 is not finite"),
    ],
)
def test_a_potential_that_breaks_the_rules_is_told_so(options, result, message):
    @treefall.potential()
    def rogue(x, time):
        return result(x)

    with pytest.raises(ValueError, match=message):
        treefall.run(cluster(fields=["rogue"]), output="out", **options)


def test_a_resume_notices_what_has_changed_in_a_definition(options):
    def define(state, columns, step_of_a):
        @treefall.observer(state=state, columns=columns)
        def count(step):
            step.state["a"] += step_of_a
            step.state["b"] += 100
            return step.state

    define(["a", "b"], ["a", "b"], 1)
    treefall.run(cluster("count", end=0.25), output="out", **options)
    define(["b", "a"], ["b", "a"], 1)
    with pytest.raises(ValueError, match=r"^the columns of count are not those"):
        treefall.run(cluster("count"), output="out", **options)
    define(["b", "a"], ["a", "b"], 2)
    with pytest.warns(UserWarning, match="count has changed since the checkpoint"):
        assert treefall.run(cluster("count"), output="out", **options).table("count")["a"][-1] == 5 + 2 * 4


def test_a_step_that_is_kept_and_a_run_within_itself_are_refused(options):
    kept, runs = [], []

    @treefall.stage()
    def meddle(step):
        kept.append(step)
        for method in (method for simulation in runs for method in (simulation.advance, simulation.close)):
            with pytest.raises(ValueError, match="from within itself"):
                method()

    with treefall.Simulation(cluster("meddle"), output="out", **options) as simulation:
        runs.append(simulation)
        simulation.advance(0.1)
    assert len(kept) == 3
    with pytest.raises(ValueError, match="gone"):
        kept[0]["Masses"]


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        (cluster(fields=["own_plummer"]), "own_plummer needs the option 'mass'"),
        (cluster(fields=[{"own_plumer": {}}]), "the nearest is 'own_plummer'"),
        (cluster(OWN), "integrate needs forces: put own_plummer before it"),
        (cluster(fields=["mass_loss"]), "mass_loss needs up-to-date velocities"),
        (cluster({"mass_loss": {"timescale": -1}}), "mass_loss.timescale: "),
        (cluster("mass_loss", {"mass_loss": {"name": "diagnostics"}}), "treefall's own files"),
        ({"stages": [{"init": {"placed_at": 1}}, OWN, "write"]}, "cannot be followed through own_plummer"),
    ],
)
def test_faults_in_a_pipeline_are_found_before_it_runs(pipeline, message):
    define_plummer()
    define_mass_loss()
    with pytest.raises(ValueError, match=message):
        treefall.run(pipeline, output="out", backend="cpu", quiet=True)


@pytest.mark.parametrize(
    ("name", "details", "message"),
    [
        ("force", {}, "'force' is taken"),
        ("<lambda>", {}, "cannot name a stage"),
        ("own", {"columns": ["a,b"]}, "'a,b' cannot name a column"),
        ("own", {"columns": ["time"]}, "already a column"),
        ("own", {"state": "lost"}, "lists of names"),
        ("own", {"options": {"every": treefall.Option()}}, "already an option"),
        ("own", {"options": {"a": treefall.Option("angle")}}, "expected one of number"),
    ],
)
def test_faults_in_a_definition_are_found_at_once(name, details, message):
    def function(step):
        pass

    function.__name__ = name
    with pytest.raises(ValueError, match=message):
        treefall.stage(**details)(function)
