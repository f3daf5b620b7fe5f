import os
import signal

import pytest

from support import Runner

# JAX would take most of the GPU from the tests that run beside it.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

# Under nohup the tests' own runs would inherit the ignoring of SIGHUP. They do not inherit a handler.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def gpu_problem(tmp_path_factory):
    """Why no GPU can be used, or None."""
    directory = tmp_path_factory.mktemp("gpu")
    (directory / "p.yaml").write_text("stages: [init: {bodies: 1}]")
    result = Runner("cuda")(directory / "p.yaml", output=str(directory / "out"), status=None)
    return result.stderr.strip() if "needs a usable GPU" in result.stderr else None


@pytest.fixture(params=["cpu", "cuda"])
def run(request, gpu_problem):
    """Runs a test on each back end."""
    if request.param == "cuda" and gpu_problem:
        pytest.skip(gpu_problem)
    return Runner(request.param)


@pytest.fixture
def cpu():
    """For what does not depend on the back end."""
    return Runner("cpu")


@pytest.fixture
def gpu(gpu_problem):
    if gpu_problem:
        pytest.skip(gpu_problem)
    return Runner("cuda")
