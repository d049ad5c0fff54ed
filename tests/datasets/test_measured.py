import shutil

import pandas as pd
import pytest

from symcorr import datasets

DOWNLOADS = ["soil_pitting", "atmospheric_steel", "atmospheric_steel_16_years", "pitting_potential"]


@pytest.mark.parametrize("name", DOWNLOADS)
def test_a_download_gives_the_clean_table_and_is_cached(real_data, server, name):
    folder, requests = server
    for original in (real_data / "as_saved").iterdir():
        shutil.copyfile(original, folder / original.name)
    for _ in range(2):
        table = getattr(datasets, f"load_{name}")()
    clean = pd.read_csv(real_data / f"{name}.csv")
    pd.testing.assert_frame_equal(table, clean, check_dtype=False, rtol=1e-9)
    assert len(requests) == 1
