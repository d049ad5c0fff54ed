import hashlib

import numpy as np

from symcorr import read_table
from symcorr.table.problem import understand


def test_a_file_gives_its_rows_notes_and_hash(steel, tmp_path):
    path = tmp_path / "steel.csv"
    steel.loc[0, "RH"] = np.nan
    path.write_text("Trial 7\n\n" + steel.to_csv(index=False), encoding="utf-8")
    assert "gaps in 'RH': row 4." in " ".join(understand(path).notes)
    table = read_table(path)
    assert "Skipped row 1: above the header" in " ".join(understand(table).notes)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    assert understand(table).source == ("steel.csv", digest, "'steel.csv'")
    assert understand(table[:50]).source.name is None
