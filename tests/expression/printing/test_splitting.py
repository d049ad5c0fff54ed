import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from symcorr.expression.parser import parse
from symcorr.expression.printing.splitting import split, width
from symcorr.expression.printing.typesetting import to_text
from symcorr.expression.tree import columns_of, evaluate, substitute, walk


def rejoined(main, parts):
    while set(columns_of(main)) & set(parts):
        main = substitute(main, parts)
    return main


@settings(max_examples=150)
@given(data=st.data())
def test_the_parts_fit_and_make_the_whole(data, formulas, points):
    formula = data.draw(formulas) * data.draw(formulas) - data.draw(formulas)
    assume(all((np.abs(evaluate(part, points)) < 1e9).all() for part in walk(formula)))
    main, parts = split(formula, 30, "xyz")
    assert max(map(width, [main, *parts.values()])) <= 30
    whole = evaluate(rejoined(main, parts), points)
    np.testing.assert_allclose(whole, evaluate(formula, points), 1e-6, 1e-6)


def test_a_leading_minus_counts_in_the_width():
    main, parts = split(parse("-max(sqrt(sin(0.37)), sin(-1))"), 30, "")
    assert max(map(width, [main, *parts.values()])) <= 30


def test_the_widest_factor_goes_first_under_a_free_name():
    main, parts = split(parse("2*u1^0.5*exp(0.1234*a - 0.5678*b + 0.9*c)"), 40, ["u1"])
    assert to_text(main) == "2 · u1^0.5 · u2"
    assert {name: to_text(part) for name, part in parts.items()} == {
        "u2": "exp(0.1234 a − 0.5678 b + 0.9 c)"
    }
