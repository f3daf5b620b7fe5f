"""Every command, flag, key, choice, default, column and name in C or Python that a release had is still there.

Run as a script, it prints the present ones, for a new release's file in data/.
"""

import importlib
import inspect
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support import ROOT, treefall

PIPELINES = [
    """
stages: [init: {bodies: 9}, tree, force: {softening: 1}, external: {profile: plummer}, integrate: {levels: 2},
         diagnose, analyse, write, render: {pixels: 4}]""",
    "{model: vegetation, time: {end: 0}}",
    *(path.read_text() for path in sorted(ROOT.glob("data/*-1.1/pipeline.yaml"))),
]


def commands():
    for command in re.findall(r"^  (\w+)", treefall("--help").stdout, re.MULTILINE):
        yield f"command {command}"
        for flag in re.findall(r"^  (--\S+)", treefall(command, "--help").stdout, re.MULTILINE):
            yield f"flag {command} {flag}"


def options():
    for topic in treefall("stages").stdout.strip().split("\n\n"):
        title = topic.splitlines()[0]
        for name, kind, details in re.findall(r"^    (\w+) \((.*)\)((?:\n {8}.*)*)", topic, re.MULTILINE):
            yield f"key {title}: {name}"
            if " or " in kind or kind.startswith("any of"):
                words = re.split(r", | or | and ", kind.removeprefix("any of "))
                are_choices = all(re.fullmatch(r"[\w-]+", word) for word in words)
                yield from (f"choice {title}: {name}: {word}" for word in words if are_choices)
            if default := re.search(r"Default: ([\d\[][^A-Z]*?|\w+)\.( |$)", " ".join(details.split())):
                yield f"default {title}: {name}: {default[1]}"


def outputs():
    for pipeline in PIPELINES:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "p.yaml").write_text(pipeline)
            shutil.copy(ROOT / "data/fields-1.1/stars.csv", directory)
            treefall("run", "p.yaml", "--backend", "cpu", cwd=directory)
            for path in sorted(Path(directory, "runs/p").glob("[!.]*")):
                yield f"file {path.name}"
                columns = path.read_text().splitlines()[0].split(",") if path.suffix == ".csv" else []
                yield from (f"column {path.name}: {column}" for column in columns)


def c_names():
    """Members and constants come with their places, on which compiled programs rely."""
    header = " ".join(re.sub(r"/\*.*?\*/", "", (ROOT / "src/api/treefall.h").read_text(), flags=re.DOTALL).split())
    for body, name in re.findall(r"typedef struct \w+ \{(.*?)\} (\w+);", header):
        yield from (f"member {name}: {k}: {member.strip()}" for k, member in enumerate(body.split(";")[:-1]))
    for body in re.findall(r"enum \{(.*?)\}", header):
        for k, constant in enumerate(map(str.strip, body.split(","))):
            yield f"constant {constant}" if "=" in constant else f"constant {constant} = {k}"
    yield from (f"function {text}" for text in re.findall(r"(?<=; )([\w *]+treefall_\w+\(.*?\));", header))


def python_names():
    package = importlib.import_module("treefall")
    public = {name: getattr(package, name) for name in package.__all__}
    for name, kind in list(public.items()):
        if inspect.isclass(kind) and not issubclass(kind, BaseException):
            members = (member for member in dir(kind) if not member.startswith("_") or member == "__call__")
            public |= {f"{name}.{member}": getattr(kind, member) for member in members}
    for name, value in public.items():
        yield f"python {name}"
        is_made_by_users = inspect.isclass(value) and inspect.isfunction(value.__init__) and name != "Step"
        if inspect.isfunction(value) or is_made_by_users:
            arguments = (item for item in inspect.signature(value).parameters.values() if item.name != "self")
            for k, argument in enumerate(arguments):
                place = "" if argument.kind in (argument.KEYWORD_ONLY, argument.VAR_KEYWORD) else f"{k}: "
                yield f"argument {name}: {place}{argument.replace(annotation=argument.empty)}"


def interface():
    return list(dict.fromkeys([*commands(), *options(), *outputs(), *c_names(), *python_names()]))


@pytest.mark.parametrize("release", sorted(ROOT.glob("data/interface-*.txt")), ids=lambda path: path.stem)
def test_nothing_released_is_gone(release):
    assert set(release.read_text().splitlines()) - set(interface()) == set()


@pytest.mark.parametrize("name", ["box", "cosmology", "power", "haloes", "track"])
def test_a_stage_keeps_a_name_that_a_later_release_gave_a_meaning(cpu, name):
    stages = f"[init: {{name: {name}, bodies: 9}}, tree, force, integrate, analyse, write]"
    pipeline = f"time: {{end: 0.001}}\nstages: {stages}"
    cpu(pipeline, "--set", f"{name}.bodies=7")
    cpu(pipeline, "--set", f"{name}.bodies=7", "--set", "time.end=0.002")
    assert "type 1: 7" in treefall("info", "out/snapshot_0000.hdf5").stdout
    assert Path(f"out/component_{name}.csv").exists()


if __name__ == "__main__":
    print(*interface(), sep="\n")
