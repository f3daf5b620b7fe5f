"""Runs of pipelines."""

import math
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Mapping
from ctypes import c_void_p
from numbers import Real
from pathlib import Path
from typing import Any

from . import _library as c
from ._bodies import Bodies
from ._context import Context, Listener, encode
from ._errors import BadInput
from ._pipelines import overrides, to_yaml, with_files
from ._results import Run
from ._stages import REGISTERED

Location = str | os.PathLike[str]


class Console(Listener):
    """Notes and a progress bar, on standard error."""

    bar: Any = None

    def note(self, message: str) -> None:
        if self.bar is not None:
            self.bar.clear()
        print(message, file=sys.stderr)

    def progress(self, time: float, done: float) -> None:
        if self.bar is None:
            from tqdm import tqdm

            pause = 0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 60
            layout = "{percentage:3.0f}% |{bar:20}| {desc}, {remaining} left"
            self.bar = tqdm(
                total=1, initial=done, bar_format=layout, mininterval=pause, miniters=0, delay=pause, leave=False
            )
        self.bar.set_description_str(f"time {time:.6g}", refresh=False)
        self.bar.update(done - self.bar.n)

    def rest(self) -> None:
        if self.bar is not None:
            self.bar.close()
        self.bar = None


def close_run(run: c_void_p, context: Context) -> None:
    status = c.library().treefall_run_close(run)
    run.value = None
    context.check(status)


class Simulation(Bodies):
    """An open run, to advance and to look into: simulation["Coordinates"]. It takes the arguments of `run`.

    Closing it, as `with` does, writes a checkpoint.
    """

    def __init__(
        self,
        pipeline: Location | Mapping[str, Any],
        *,
        output: Location | None = None,
        set: Mapping[str, Any] | None = None,
        fresh: bool = False,
        max_walltime: float | None = None,
        backend: str = "auto",
        gpu: int = 0,
        threads: int | None = None,
        quiet: bool = False,
    ) -> None:
        super().__init__(Context(backend, gpu, threads, None if quiet else Console()), c_void_p())
        self._is_advancing = False
        if not isinstance(max_walltime or 0, Real):
            raise BadInput("max_walltime takes a number of seconds")
        for name, kind in REGISTERED.items():
            kind.add_to(self._context, name)
        described = c.Pipeline(
            output=None if output is None else encode(output),
            set=c.texts([encode(override) for override in overrides(set)]),
            fresh=fresh,
            max_walltime=max_walltime or 0,
        )
        if isinstance(pipeline, Mapping):
            self._open_dict(pipeline, described, output or (set or {}).get("output") or pipeline.get("output"))
        else:
            described.path = encode(pipeline)
            self._open(described)

    def _open_dict(self, pipeline: Mapping[str, Any], described: c.Pipeline, output: Location | None) -> None:
        if output is None:
            raise BadInput("a pipeline that is a dict has no name to give its run, so it needs an output")
        is_resuming = not described.fresh and any(Path(output).expanduser().glob("checkpoint_*.hdf5"))
        with tempfile.TemporaryDirectory(prefix="treefall-") as directory:
            described.text = encode(to_yaml(with_files(pipeline, Path(directory), is_resuming)))
            try:
                self._open(described)
            except BadInput as error:  # of a text and of files that the user has never seen
                message = re.sub(r"^pipeline:\d+:\d+: ", "", str(error)).replace(f"{directory}/", "")
                message = message.replace("another --output", "another output").replace("--fresh", "fresh=True")
                raise BadInput(re.sub(r"init\.file was \S*arrays_.*", "init.arrays has changed", message)) from None
            if any(Path(directory).iterdir()):  # nothing else holds those bodies
                self.checkpoint()

    def _open(self, described: c.Pipeline) -> None:
        self._close = weakref.finalize(self, close_run, self._run, self._context)
        try:
            with self._context.checkpoint_on_signals():
                status = c.library().treefall_run_open(self._context.handle, described, self._run)
                self._context.check(status)
        except BaseException:
            self._close()
            raise
        self.directory = Path(os.fsdecode(c.library().treefall_run_directory(self._run)))

    @property
    def time(self) -> float:
        with self._context.lock:
            return float(c.library().treefall_run_time(self._open_run()))

    @property
    def is_complete(self) -> bool:
        with self._context.lock:
            return bool(c.library().treefall_run_is_complete(self._open_run()))

    def advance(self, until: Any = None) -> None:
        """To the first whole step at or after a time, or to the end. A stop or a failure closes the simulation."""
        with self._context.lock, self._context.checkpoint_on_signals():
            run = self._idle_run()
            time = math.inf if until is None or until == math.inf else self.in_run_units(until, "time")
            self._is_advancing = True
            status = c.library().treefall_run_advance(run, time)
            self._is_advancing = False
            self._context.listener.rest()
            try:
                self._context.check(status)
            except BaseException:
                self._close()
                raise

    def checkpoint(self) -> None:
        """Writes one now."""
        with self._context.lock, self._context.checkpoint_on_signals():
            self._context.check(c.library().treefall_run_checkpoint(self._idle_run()))

    def _idle_run(self) -> c_void_p:
        if self._is_advancing:
            raise BadInput("a run cannot be advanced, saved or closed from within itself")
        return self._open_run()

    def close(self) -> None:
        with self._context.lock, self._context.checkpoint_on_signals():
            if self._run:
                self._idle_run()
                self._close()

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def run(
    pipeline: Location | Mapping[str, Any],
    *,
    output: Location | None = None,
    set: Mapping[str, Any] | None = None,
    fresh: bool = False,
    max_walltime: float | None = None,
    backend: str = "auto",
    gpu: int = 0,
    threads: int | None = None,
    quiet: bool = False,
) -> Run:
    """Starts a run or resumes it, as `treefall run` does, and takes it to its end.

    The pipeline is a file or a dict. `set` maps the keys of --set to values, and `max_walltime` is in seconds.
    Ctrl-C writes a checkpoint before it raises KeyboardInterrupt.
    """
    with Simulation(
        pipeline,
        output=output,
        set=set,
        fresh=fresh,
        max_walltime=max_walltime,
        backend=backend,
        gpu=gpu,
        threads=threads,
        quiet=quiet,
    ) as simulation:
        simulation.advance()
    return Run(simulation.directory)
