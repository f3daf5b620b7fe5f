"""What `pip install` does besides packing the Python files: it builds the library and the command with Autotools.

TREEFALL_CONFIGURE has flags for configure, such as --with-cuda-arch=90.
"""

import os
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = ("configure.ac", "Makefile.am", "kernels", "m4", "pipelines", "src", "tests")
GENERATED = ("aclocal.m4", "build-aux", "config.h.in", "configure", "Makefile.in")


class BuildHook(BuildHookInterface[BuilderConfig]):
    def copy_sources(self) -> Path:
        """The checkout stays as it is, even if it has been built in. Only a source archive brings its configure."""
        self.scratch = tempfile.TemporaryDirectory(prefix="treefall-build-")
        root, copy = Path(self.root), Path(self.scratch.name)
        is_archive = (root / "configure").exists() and not (root / ".git").exists()
        for name in SOURCES + GENERATED * is_archive:  # in this order, so that make finds nothing out of date
            if (root / name).is_dir():
                shutil.copytree(root / name, copy / name, ignore=shutil.ignore_patterns("*.o", "*.o.d", ".deps"))
            else:
                shutil.copy(root / name, copy / name)
        if not is_archive:
            subprocess.run(["autoreconf", "--install"], cwd=copy, check=True)
        return copy

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        copy = self.copy_sources()
        if self.target_name == "sdist":
            build_data["force_include"] |= {str(copy / name): name for name in GENERATED}
            return
        flags = shlex.split(os.environ.get("TREEFALL_CONFIGURE", ""))
        subprocess.run(["./configure", "CFLAGS=-O3", *flags], cwd=copy, check=True)
        for targets in (["job_preamble.inc", "job_script.inc"], ["treefall", "libtreefall.so.1"]):
            subprocess.run(["make", f"-j{len(os.sched_getaffinity(0))}", *targets], cwd=copy, check=True)
        if version == "editable":
            shutil.copy(copy / "libtreefall.so.1", Path(self.root, "src/python/treefall"))
        else:
            build_data["force_include"][str(copy / "libtreefall.so.1")] = "treefall/libtreefall.so.1"
        build_data["shared_scripts"][str(copy / "treefall")] = "treefall"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
