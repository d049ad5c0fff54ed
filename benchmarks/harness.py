"""What the benchmarks share: resumable runs, and writing the manual's tables and plots."""

import time
from pathlib import Path

import joblib

RESULTS = Path(__file__).parents[1] / "docs" / "results"

#: Decorates one run, so that a stopped benchmark resumes. Delete the folder to start anew.
resumable = joblib.Memory(Path(__file__).parent / ".runs", verbose=0).cache


def timed(function, *args, **kwargs):
    """The result of a call, and the CPU seconds that it took in this process."""
    start = time.process_time()
    result = function(*args, **kwargs)
    return result, time.process_time() - start


def write_table(name, table):
    """Print a table of text cells, and keep it for the manual's ``csv-table``."""
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False, lineterminator="\n")
    print(table.to_string(index=False))


def write_plot(name, figure):
    """Keep a figure for the manual."""
    RESULTS.mkdir(exist_ok=True)
    figure.savefig(RESULTS / f"{name}.png", dpi=110, bbox_inches="tight")


def search_version():
    """A hash of the search's source. As an argument, it keeps stale runs from being resumed."""
    package = Path(__file__).parents[1] / "symcorr"
    folders = [package / name for name in ("expression", "search", "models/discovery")]
    return joblib.hash(
        [path.read_bytes() for each in folders for path in sorted(each.rglob("*.py"))]
    )
