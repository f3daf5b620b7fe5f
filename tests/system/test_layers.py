"""The check of the architecture passes the project, and fails what it should."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT


def check(root):
    command = [sys.executable, ROOT / "scripts/check_layers.py", root]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_project_keeps_its_layers():
    result = check(ROOT)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/engine/a.c", '#include "src/cli/cli.h"'),
        ("src/base/a.h", '#  include "kernels/physics/simd.h"'),
        ("src/io/a.c", '#include "../engine/run.h"'),
        ("src/io/a.c", "#include <src/engine/run.h>"),
        ("kernels/cpu/a.c", '#include "kernels/cuda/b.h"'),
        ("src/gravity/a.c", '#include "src/engine/run.h"'),
        ("src/gravity/a.c", '#include "src/io/hdf5/h5.h"'),
        ("src/io/a.c", '#include "src/io/yaml/document.h"'),
        ("src/particles/a.c", '#include "src/tree/octree.h"'),
        ("src/io/video/a.c", ""),
        ("src/engine/a.c", "double a = units.G;"),
        ("src/pipeline/a.h", "/* As the Vegetation needs it. */"),
        ("src/nbody/a.c", "#include <cuda_runtime.h>"),
        ("src/nbody/a.c", '#include "kernels/cuda/device.cuh"'),
        ("src/engine/a.c", "#include <hdf5.h>"),
        ("src/io/a.c", "#include <yaml.h>"),
        ("kernels/cuda/a.cu", "__constant__ float softening;"),
        ("kernels/cuda/a.cuh", "static __device__\nfloat table[4] = {f(1)};"),
        ("kernels/cuda/a.cu", "__device__ __align__(16) int count;"),
        ("kernels/cuda/a.cu", "namespace {\nvoid f() {}\nstatic cudaStream_t stream;\n}"),
        ("kernels/cuda/a.cuh", 'extern "C" {\ncudaEvent_t events[2] = {};\n}'),
        ("kernels/cuda/a.cu", "void f() { static cudaStream_t stream; }"),
        ("kernels/physics/a.h", "__managed__ int count;"),
    ],
)
def test_violations_are_found(path, text):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text(f"/* __constant__ in a comment is fine */\n{text}\n")
    result = check(".")
    assert result.returncode == 1
    assert result.stdout.count(path) == 1


def write_files(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def test_a_circle_of_modules_is_found():
    write_files({"src/engine/a.c": '#include "src/engine/a.h"\n#include "src/engine/b.h"', "src/engine/b.h": ""})
    assert check(".").returncode == 0
    write_files({"src/engine/b.c": '#include "src/engine/a.h"'})
    result = check(".")
    assert result.returncode == 1
    assert "src/engine/b -> src/engine/a" in result.stdout


def test_a_crowded_directory_is_found():
    write_files({f"src/tree/m{k}.{suffix}": "" for k in range(25) for suffix in "ch"})
    assert check(".").returncode == 0
    write_files({"src/tree/one_more.h": ""})
    result = check(".")
    assert result.returncode == 1
    assert "src/tree: 26 modules" in result.stdout
