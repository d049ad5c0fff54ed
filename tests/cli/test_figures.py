import pytest
from matplotlib import pyplot

from symcorr import DataError
from symcorr.cli.figures import plot_paths, write_plot


class Panels:
    def plot(self, kind):
        return pyplot.subplots(1, {"one": 1, "two": 2}[kind])[1]


def test_the_folder_is_made_and_each_kind_has_a_file(tmp_path):
    folder = tmp_path / "new" / "plots"
    paths = plot_paths(folder, "shap", ["bar", "effects"], "svg")
    assert paths == {"bar": folder / "shap-bar.svg", "effects": folder / "shap-effects.svg"}
    assert folder.is_dir()
    assert plot_paths(None, "shap", ["bar"], "svg") == {}


def test_no_plot_takes_the_place_of_a_users_file(tmp_path):
    (table := tmp_path / "shap-bar.png").touch()
    with pytest.raises(DataError, match="it is a file"):
        plot_paths(table, "shap", ["bar"], "png")
    with pytest.raises(DataError, match="it is an input"):
        plot_paths(tmp_path, "shap", ["bar"], "png", table)


@pytest.mark.parametrize(
    ("kind", "name", "signature"), [("one", "a.png", b"\x89PNG"), ("two", "a.pdf", b"%PDF")]
)
def test_a_plot_is_written_in_its_suffixs_format_and_closed(tmp_path, kind, name, signature):
    pyplot.close("all")
    write_plot(Panels(), kind, tmp_path / name)
    assert [file.read_bytes()[:4] for file in tmp_path.iterdir()] == [signature]
    assert pyplot.get_fignums() == []
