from dataclasses import replace
from hashlib import sha256

import pytest

import symcorr
from symcorr.reporting.document import Bullets, Code, Paragraph, Table
from symcorr.reporting.sections.record import assumptions, provenance


def test_the_hash_is_the_files_and_the_call_repeats_the_fit(coupons, tmp_path, monkeypatch, only):
    path = tmp_path / "данные 'a&b'.csv"
    coupons.to_csv(path, index=False)
    fitted = symcorr.fit_law(
        path, "A * `t (y)`^n", fixed={"n": 0.5}, cv=3, random_state=7, n_jobs=1
    )
    blocks = list(provenance(fitted))
    assert dict(only(Table, blocks)[0].rows) == {
        "Data": path.name,
        "SHA-256": sha256(path.read_bytes()).hexdigest(),
        "Program": f"symcorr {symcorr.__version__}",
        "Seed": "7",
    }
    monkeypatch.chdir(tmp_path)
    (call,) = only(Code, blocks)
    again = eval(call.text.removesuffix(")") + ", n_jobs=1)", {"symcorr": symcorr})
    assert again.constants.equals(fitted.constants) and again.verdict == fitted.verdict
    assert again.validation.rmse == fitted.validation.rmse


def test_the_version_is_the_one_that_made_the_model(law, only):
    older = replace(law, record=replace(law.record, version="0.1.0"))
    rows = dict(only(Table, provenance(older))[0].rows)
    assert (rows["Program"], rows["Data"]) == ("symcorr 0.1.0", "a table in memory")


@pytest.mark.parametrize("cut_short", [False, True])
def test_only_a_finished_fit_is_said_to_repeat(law, cut_short, only):
    (said,) = only(Paragraph, provenance(replace(law, cut_short=cut_short)))
    assert ("cut short" in said.text, "repeats" in said.text) == (cut_short, not cut_short)


def test_rows_that_were_left_out_are_owned_up_to(coupons, only):
    holed = coupons.assign(SO2=coupons["SO2"].mask(coupons.index < 2))
    fitted = symcorr.fit_law(holed, "A * `t (y)`^n * exp(b*SO2)", cv=None, n_jobs=1)
    blocks = list(assumptions(fitted))
    assert only(Paragraph, blocks) == [Paragraph("The table gave 58 complete rows.")]
    assert any("gap" in note and "SO2" in note for note in only(Bullets, blocks)[0].items)


def test_a_published_law_has_a_source_and_room_to_sign_but_no_call(only):
    published = symcorr.published_law("iso9223_steel")
    blocks = [*assumptions(published), *provenance(published)]
    assert only(Paragraph, blocks)[0].text.startswith("Source: ISO 9223")
    assert [table.to_sign for table in only(Table, blocks)] == [True] and not only(Code, blocks)
