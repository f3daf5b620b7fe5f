#!/usr/bin/env python3
"""Fails if the source breaks a rule of the architecture in docs/contributing.md.

usage: check_layers.py [ROOT]
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A directory may include itself and those in later rows.
LAYERS = [
    ["src/cli"],
    ["src/api"],
    ["src/nbody/init", "src/nbody/observers"],
    ["src/nbody", "src/vegetation"],
    ["src/engine"],
    ["src/pipeline"],
    ["src/io/snapshots", "src/io/agama"],
    ["src/io/hdf5", "src/io/yaml", "src/io/image"],
    ["src/io"],
    ["src/analysis", "src/ics"],
    ["src/gravity"],
    ["src/domain", "src/potentials"],
    ["src/tree", "src/particles", "src/mesh"],
    ["src/device"],
    ["kernels/cuda/walk", "kernels/cuda/mesh", "kernels/cpu/walk", "kernels/cpu/mesh"],
    ["kernels/cuda", "kernels/cpu"],
    ["kernels/physics/mesh"],
    ["kernels/physics/gravity", "kernels/physics/fields"],
    ["kernels/physics"],
    ["src/comm", "src/cosmology"],
    ["src/base"],
]
RANK = {directory: rank for rank, row in enumerate(LAYERS) for directory in row}

GENERATED = {"config.h", "job_preamble.inc", "job_script.inc"}

# Headers, and the start of the only paths that may include them.
CONFINED: dict[str, str | tuple[str, ...]] = {
    r"cuda\w*\.h|cufft\.h|cooperative_groups\.h|(cooperative_groups|cub|thrust|cuda)/.*|.*\.cuh": "kernels/cuda/",
    r"hdf5\.h|H5\w*\.h|src/io/hdf5/h5_internal\.h": "src/io/hdf5/h5",
    r"zlib\.h": "src/io/hdf5/h5_deflate.c",
    r"fftw3\.h": ("kernels/cpu/mesh/transform.c", "src/vegetation/spectrum.c"),
    r"yaml\.h": "src/io/yaml/yaml.c",
    r"png\.h": "src/io/image/picture.c",
    r"mpi(-ext)?\.h": "src/comm/mpi.c",
}

# A module is a source file and its header, with any NAME_internal.h.
MAX_MODULES = 25

# These directories serve every model, so not even their comments may speak of one.
NEUTRAL = ("src/engine/", "src/pipeline/")
MODEL_WORD = r"(?i:n-?body|vegetation|galactic|gravit)|\bG\b"

INCLUDE = r'#\s*include\s*([<"])([^>"]+)'
HANDLE = r"\b(cuda\w+_t|CU(stream|event|context|module))\b"
DEVICE_STORAGE = r"\b__(device|constant|managed)__\b"

Finding = tuple[int, str]  # an offset into the text, and what is wrong there


def blank(pattern: str, text: str) -> str:
    """Replaces matches with spaces, so that offsets and line numbers stay."""
    return re.sub(pattern, lambda match: re.sub(r"[^\n]", " ", match[0]), text, flags=re.DOTALL | re.MULTILINE)


def wrong_includes(path: str, text: str) -> Iterator[Finding]:
    own = str(Path(path).parent)
    if own not in RANK:
        yield 0, f"{own} belongs to no layer"
        return
    for match in re.finditer(INCLUDE, text):
        header = match[2]
        other = str(Path(header).parent)
        if other in RANK and other != own and RANK[other] <= RANK[own]:
            yield match.start(), f"{own} may not include {other}"
        elif match[1] == '"' and other not in RANK and header not in GENERATED:
            yield match.start(), f"{header} is not named from the project's root"
        for pattern, home in CONFINED.items():
            if re.fullmatch(pattern, header) and not path.startswith(home):
                yield match.start(), f"{header} belongs in {home}"


def file_scope_statements(text: str) -> Iterator[tuple[int, str]]:
    """Each declaration outside functions and types, up to its semicolon or its opening brace."""
    enclosing: list[bool] = []  # for each open brace: whether file scope goes on inside
    start = 0
    for match in re.finditer(r"[;{}]", text):
        statement = text[start : match.start()]
        if all(enclosing):
            yield start + len(statement) - len(statement.lstrip()), statement
        if match[0] == "{":
            enclosing.append(bool(re.search(r"\b(namespace[\w\s]*|extern\s*)$", statement)))
        elif match[0] == "}" and enclosing:
            enclosing.pop()
        start = match.end()


def device_state(text: str) -> Iterator[Finding]:
    code = blank(r'"(\\.|[^"\\\n])*"|^\s*#(\\\n|[^\n])*|\b(__align__|alignas)\([^)]*\)', text)
    for offset, statement in file_scope_statements(code):
        declarator = re.sub(r"template\s*<[^>]*>", "", statement).split("=")[0]
        is_variable = not re.search(r"\(|\b(typedef|using)\b", declarator)
        if is_variable and re.search(f"{DEVICE_STORAGE}|{HANDLE}", statement):
            yield offset, "device state at file scope: each translation unit would get its own copy"
    for match in re.finditer(rf"\{{[^{{}}]*?\b(static)\s+{HANDLE}[^(;]*;", code):
        yield match.start(1), "a static CUDA handle: it belongs in the device object"


def model_words(path: str, text: str) -> Iterator[Finding]:
    if path.startswith(NEUTRAL):
        for match in re.finditer(MODEL_WORD, text):
            yield match.start(), f"'{match[0]}' belongs to a model"


def module_of(path: str) -> Path:
    return Path(path.replace("_internal.h", ".h")).with_suffix("")


def wrong_modules(sources: dict[str, str]) -> Iterator[str]:
    uses: dict[Path, set[Path]] = defaultdict(set)
    for path, code in sources.items():
        uses[module_of(path)] |= {module_of(header) for _, header in re.findall(INCLUDE, code)} - {module_of(path)}
    for directory in RANK:
        count = sum(module.parent == Path(directory) for module in uses)
        if count > MAX_MODULES:
            yield f"{directory}: {count} modules, where at most {MAX_MODULES} are allowed: divide it by subject"
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as cycle:
        yield "modules include each other in a circle: " + " -> ".join(map(str, reversed(cycle.args[1])))


def problems(root: Path) -> Iterator[str]:
    sources = {}
    for file in sorted([*root.glob("src/**/*"), *root.glob("kernels/**/*")]):
        if file.suffix not in {".c", ".h", ".cu", ".cuh"}:
            continue
        path, text = str(file.relative_to(root)), file.read_text(encoding="utf-8")
        code = sources[path] = blank(r"/\*.*?\*/|//[^\n]*", text)
        for offset, problem in [*wrong_includes(path, code), *device_state(code), *model_words(path, text)]:
            line = text.count("\n", 0, offset) + 1
            yield f"{path}:{line}: {problem}"
    yield from wrong_modules(sources)


def main() -> int:
    found = list(problems(Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1])))
    for problem in found:
        print(problem)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
