"""The published files: downloaded and checked, or taken from the folder in ``SYMCORR_DATA``."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from symcorr.errors import DataError, unknown

_HOST = "https://raw.githubusercontent.com"


class _Original(NamedTuple):
    """A file as its owner published it."""

    folder: str
    name: str
    sha256: str


_SOIL = _Original(
    "HMesghali/Predictive-Deep-Learning-for-Pitting-Corrosion"
    "/ff3d1558f725f6191d6d84772fcf8b009830df21",
    "SewagePipe_Data_Complete.csv",
    "e6334a1e9b6316e6f69afaf9c220693e59a3e9544acd288ce83f09de0793717a",
)
_ATMOSPHERE = _Original(
    "ChengChen-ai/Carbon-steel-corrosion-prediction_RF_BP"
    "/45ed1632879a65ba6e437808a8bbc2b116148a3a/data/new_start_data",
    "new_totall_data1.csv",
    "1c35c0b88378dd51a4e08a01733f0f7f79281a7117ba91e5c3553f1a9453066c",
)
_ALLOYS = _Original(
    "akshatshaw/Case-Study/b98cb38fa331cf20972800048f8eab51255972dd",
    "CRA_database_Scientific_Data_Publication_12102020 (1).xlsx",
    "a28a13da352d2f01c6e5caf99f1aa983655bf3080c82ba829bda08f65140d18e",
)
_ORIGINALS = {
    "soil_pitting": _SOIL,
    "atmospheric_steel": _ATMOSPHERE,
    "atmospheric_steel_16_years": _ATMOSPHERE,
    "pitting_potential": _ALLOYS,
}


def original_file(table: str) -> Path:
    """The untidy file that a measured table comes from, exactly as its owner saved it.

    Parameters
    ----------
    table : str
        A loader's name without ``load_``, such as ``"soil_pitting"``.
    """
    if table not in _ORIGINALS:
        raise unknown("table", table, _ORIGINALS)
    original = _ORIGINALS[table]
    if not os.environ.get("SYMCORR_DATA"):
        return _download(original)
    if path := local_file(f"as_saved/{original.name}"):
        return path
    raise DataError(
        f"The folder in SYMCORR_DATA lacks as_saved/{original.name}, the source of {table}.csv. "
        "Add it, or unset SYMCORR_DATA to download it."
    )


def local_file(name: str) -> Path | None:
    """A file in the folder that ``SYMCORR_DATA`` names, if it names one and that has the file."""
    folder = os.environ.get("SYMCORR_DATA")
    return Path(folder, name) if folder and Path(folder, name).is_file() else None


def _download(original: _Original) -> Path:
    import pooch

    url = f"{_HOST}/{original.folder}/{quote(original.name)}"
    try:
        return Path(pooch.retrieve(url, original.sha256, original.name, pooch.os_cache("symcorr")))
    except (OSError, ValueError) as error:
        why = "it is not the expected file" if isinstance(error, ValueError) else "the fetch failed"
        raise DataError(
            f"Cannot get {url}: {why}. Check the connection, or point SYMCORR_DATA at a folder "
            f"that holds it as as_saved/{original.name}."
        ) from error
