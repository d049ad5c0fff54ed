import os

import pytest

from symcorr import DataError
from symcorr.files import check_output, replacing


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "law.json"
    path.write_bytes(b"earlier")
    return path


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(earlier):
    with pytest.raises(OSError, match="disk full"), replacing(earlier) as draft:
        draft.write_bytes(b"half")
        raise OSError("disk full")
    assert list(earlier.parent.iterdir()) == [earlier]
    assert earlier.read_bytes() == b"earlier"


def test_a_file_that_is_replaced_keeps_its_permissions(earlier):
    earlier.chmod(0o600)
    mode = earlier.stat().st_mode
    with replacing(earlier) as draft:
        assert draft.suffix == ".json"
        draft.write_bytes(b"later")
    assert (earlier.read_bytes(), earlier.stat().st_mode) == (b"later", mode)


def test_an_input_is_never_written_over_under_any_of_its_names(earlier, monkeypatch):
    monkeypatch.chdir(earlier.parent)
    with pytest.raises(DataError, match="it is an input"):
        check_output(earlier, "absent.csv", "law.json")
    assert check_output(earlier, "absent.csv") == earlier


def test_a_path_that_cannot_be_written_is_refused(earlier, monkeypatch):
    with pytest.raises(DataError, match="it is a folder"):
        check_output(earlier.parent)
    with pytest.raises(DataError, match="absent does not exist"):
        check_output(earlier.parent / "absent" / "law.json")
    # Permissions do not bind an administrator.
    monkeypatch.setattr(os, "access", lambda path, mode: path != earlier)
    with pytest.raises(DataError, match="it is read-only"):
        check_output(earlier)
