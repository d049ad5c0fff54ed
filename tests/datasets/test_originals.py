import pytest

from symcorr import DataError, datasets


def test_a_failed_or_altered_download_is_refused(server):
    with pytest.raises(DataError, match=r"the fetch failed.*SYMCORR_DATA"):
        datasets.load_soil_pitting()
    (server[0] / "SewagePipe_Data_Complete.csv").write_text("dmax\n1\n", encoding="utf-8")
    with pytest.raises(DataError, match="not the expected file"):
        datasets.load_soil_pitting()


def test_a_local_copy_is_used_and_nothing_is_downloaded(server, monkeypatch, tmp_path):
    with pytest.raises(DataError, match="cannot be downloaded"):
        datasets.load_atmospheric_zinc()
    monkeypatch.setenv("SYMCORR_DATA", str(tmp_path))
    (tmp_path / "atmospheric_zinc.csv").write_text("T,rate\n20,1.5\n", encoding="utf-8")
    assert datasets.load_atmospheric_zinc().to_dict("list") == {"T": [20], "rate": [1.5]}
    with pytest.raises(DataError, match=r"lacks as_saved/Sewage.*soil_pitting\.csv"):
        datasets.load_soil_pitting()
    assert not server[1]
