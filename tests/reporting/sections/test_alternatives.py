from dataclasses import replace

import pytest

from symcorr.expression.parser import parse
from symcorr.expression.tree import Lookup, Variable
from symcorr.models.equation import Alternative
from symcorr.reporting.document import Paragraph, Table
from symcorr.reporting.sections.alternatives import alternatives
from symcorr.table.columns import Column


@pytest.fixture
def searched(equation):
    """Makes an equation in the last two of three columns, with other formulas in its front."""

    def make(*others, **fields):
        chosen = equation("`соль` * `сера`", **dict.fromkeys(["влага", "соль", "сера"], (1, 9)))
        offered = chosen.offered | {"coat": Column("coat", levels=("bare", "tar"))}
        formulas = [chosen.formula, *others]
        front = tuple(Alternative(each, n / 10) for n, each in enumerate(formulas, start=1))
        return replace(chosen, offered=offered, alternatives=front, **fields)

    return make


def test_a_symbol_means_in_every_formula_what_the_legend_says(searched, only):
    model = searched(parse("2 * `сера`"), parse("`влага` + `соль`"))
    assert [model.short_names[name] for name in ("соль", "сера")] == ["x1", "x2"]
    (table,) = only(Table, alternatives(model))
    assert [row[0] for row in table.rows] == ["The equation above", "2 x2", "x3 + x1"]
    assert table.caption.endswith("Here x3 is влага.")


def test_the_best_five_and_the_known_laws_have_their_size_and_error(searched, only):
    others = [Variable("соль") ** n for n in range(2, 9)]
    known = Alternative(parse("2 * `соль`^0.5"), 0.25, "power")
    (table,) = only(Table, alternatives(searched(*others, references=(known,), loss="log")))
    assert table.header[2] == "RMSE of logs in training"
    assert [list(map(str, row)) for row in table.rows[-2:]] == [
        ["x1^5", "3", "0.500"],
        ["Catalogue law: power", "5", "0.250"],
    ]
    assert len(table.rows) == 6


def test_another_formulas_category_is_not_left_to_be_read_from_the_chosen_ones(searched, only):
    (table,) = only(Table, alternatives(searched(Lookup("coat", ("bare", "tar"), (2.0, 1.0)))))
    assert "its own values for a category's levels" in table.caption


def test_no_held_out_trial_is_claimed_unless_there_was_one(searched, law, only):
    for validation in (None, law.validation):
        (said,) = only(Paragraph, alternatives(searched(parse("2"), validation=validation)))
        assert ("rows that it had not seen" in said.text) == bool(validation)


def test_a_formula_with_no_rival_has_no_section(searched, law):
    assert not [*alternatives(searched()), *alternatives(law)]
