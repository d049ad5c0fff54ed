"""Writing files so that a failure never costs the user one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from symcorr.errors import DataError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, *inputs: PathLike) -> Path:
    """Refuse, before any long work, a path that cannot be written or that is one of the inputs."""
    path = Path(path)
    if path.is_dir():
        raise DataError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not path.parent.is_dir():
        raise DataError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise DataError(f"Cannot write {path}: it is read-only. Choose another place.")
    if path.exists() and any(Path(each).exists() and path.samefile(each) for each in inputs):
        raise DataError(f"Will not write over {path}: it is an input. Choose another name.")
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a draft path to write to, which becomes ``path`` only if the block succeeds.

    A file that is replaced keeps its permissions, so a private one stays private.
    """
    path = check_output(path).resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
