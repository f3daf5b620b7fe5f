"""The shared library's surface, and the examples of the manual. scripts/package-test runs those when installed."""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import LIBRARY, ROOT, diagnostics, unsanitized

from treefall import _library  # isort: skip

HEADER = ROOT / "src/api/treefall.h"


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def build_and_run(source, compiler="cc", suffix="c"):
    Path(f"example.{suffix}").write_text(source)
    flags = [f"-I{HEADER.parent}", LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-lm", "-Wall", "-Werror"]
    subprocess.run([compiler, f"example.{suffix}", *flags], check=True)
    result = subprocess.run(["./a.out"], capture_output=True, text=True, check=True)
    assert result.stderr == ""
    return result.stdout


def test_the_library_exports_what_the_header_declares_and_nothing_else():
    listing = subprocess.run(["nm", "-D", "--defined-only", LIBRARY], capture_output=True, text=True, check=True).stdout
    exported = set(re.findall(r" [^A] (\w+)", listing))
    assert exported == set(re.findall(r"^\w[\w *]*\b(treefall_\w+)\(", HEADER.read_text(), re.MULTILINE))


def test_the_library_does_not_print_exit_or_set_what_belongs_to_its_caller():
    listing = subprocess.run(
        ["nm", "-D", "--undefined-only", LIBRARY], capture_output=True, text=True, check=True
    ).stdout
    used = set(re.findall(r" U (\w+)", listing))
    assert "H5Fopen" in used
    assert not used & {"printf", "puts", "stdout", "signal", "sigaction", "setlocale", "MPI_Init_thread"}
    # nvcc writes a call of exit into the host's unreachable copy of each device function, so the sources are asked.
    sources = [path for folder in ("src", "kernels") for path in (ROOT / folder).rglob("*.[ch]*") if path.is_file()]
    assert len(sources) > 100
    assert [path for path in sources if "cli" not in path.parts and re.search(rb"\b_?exit\(", path.read_bytes())] == []


@unsanitized
def test_the_python_package_lays_out_structs_as_the_header_does():
    lines, expected = [], []
    for name, kind in vars(_library).items():
        if isinstance(kind, type) and issubclass(kind, ctypes.Structure) and name not in ("Structure", "Sized"):
            lines.append(f"sizeof(treefall_{name.lower()})")
            lines += [f"offsetof(treefall_{name.lower()}, {member})" for member, _ in kind._fields_]
            expected += [ctypes.sizeof(kind), *(getattr(kind, member).offset for member, _ in kind._fields_)]
    prints = "".join(f'printf("%zu ", {line});' for line in lines)
    source = f"#include <cstdio>\n#include <treefall.h>\nint main() {{ {prints} return !treefall_version(); }}"
    assert [int(word) for word in build_and_run(source, "c++", "cpp").split()] == expected
    assert len(expected) > 60


@unsanitized
def test_the_examples_in_c():
    gravity, cluster = examples("docs/c.md", "c")
    angles = np.linspace(0, 2 * np.pi, 10_000, endpoint=False)
    pull = np.mean((1 - np.cos(angles)) / (2 - 2 * np.cos(angles) + 0.01) ** 1.5)
    assert float(build_and_run(gravity).split()[1].rstrip(",")) == pytest.approx(pull, abs=2e-3)
    assert build_and_run(cluster) == ""
    assert diagnostics("runs/cluster", "mass_loss")["lost"][-1] == pytest.approx(1 - np.exp(-0.1))


@unsanitized
@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/first-notebook.md"])
def test_the_examples_in_python(page):
    pytest.importorskip("galpy")
    script = "\n".join(examples(page, "python"))
    assert "import treefall" in script
    subprocess.run([sys.executable, "-c", script], check=True, env={**os.environ, "HOME": str(Path.cwd())})
