import symcorr
from symcorr.cli.app import main


def test_a_saved_model_gives_several_reports(tmp_path):
    symcorr.published_law("iso9223_zinc").save(tmp_path / "law.json")
    assert main(["report", *(str(tmp_path / n) for n in ("law.json", "a.html", "a.tex"))]) == 0
    for name in ("a.html", "a.tex"):
        assert "0.0129" in (tmp_path / name).read_text(encoding="utf-8")


def test_a_wrong_suffix_stops_it_before_anything_is_written(tmp_path, capsys):
    assert main(["report", "iso9223_zinc", str(tmp_path / "a.html"), str(tmp_path / "a.pdf")]) == 1
    assert "must end in .docx" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
