import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from symcorr import DataError

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Hypothesis also draws on the literals of whichever modules are loaded, so that a seeded test's
# examples would depend on the tests that ran before it.
providers._get_local_constants = lambda: providers._local_constants
# A run in the background inherits a deaf ear to Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real measurements."""
    folder = os.environ.get("SYMCORR_DATA")
    if not folder:
        pytest.skip("needs the real tables: point SYMCORR_DATA at them")
    return Path(folder)


@pytest.fixture(scope="session")
def program():
    """Finds an outside program by name."""

    def find(name):
        return shutil.which(name) or pytest.skip(f"needs {name} on the PATH")

    return find


@pytest.fixture(scope="module")
def pysr():
    """The version of PySR. Its process ends with the module's tests."""
    from symcorr.search.pysr.process import require_pysr, stop_worker

    try:
        version = require_pysr()
    except DataError as error:
        pytest.skip(str(error))
    yield version
    stop_worker()


@pytest.fixture(scope="module")
def cluster():
    """A real Dask scheduler on loopback, with two worker processes."""
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SYMCORR_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, with SYMCORR_NO_SKIPS set: {report.longrepr}"
    return report
