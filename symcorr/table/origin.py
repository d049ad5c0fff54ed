"""Where a table came from, and what was done in reading it. It travels in ``DataFrame.attrs``."""

import hashlib
from typing import NamedTuple

import pandas as pd


class Source(NamedTuple):
    """A file's name, without its folder, and its SHA-256; for a DataFrame, no name and its hash.

    ``code`` is the Python that stands for the table in a call that repeats a fit.
    """

    name: str | None
    sha256: str
    code: str = "data"


def record(frame: pd.DataFrame, source: Source, notes: list[str]) -> None:
    """Mark a frame as read from a file."""
    frame.attrs.update(source=list(source), contents=_fingerprint(frame), notes=notes)


def source_of(frame: pd.DataFrame) -> Source:
    """The file that a frame was read from, unless the frame has changed since."""
    contents = _fingerprint(frame)
    if frame.attrs.get("contents") == contents:
        return Source(*frame.attrs["source"])
    return Source(None, contents)


def notes_of(frame: pd.DataFrame) -> list[str]:
    """What the reader did to get this frame."""
    return list(frame.attrs["notes"]) if "contents" in frame.attrs else []


def _fingerprint(frame: pd.DataFrame) -> str:
    digest = hashlib.sha256(repr(list(frame.columns)).encode())
    for _, values in frame.items():
        cells = values.astype(str) if values.dtype == object else values
        digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
    return digest.hexdigest()
