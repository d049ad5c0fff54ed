import numpy as np
import pandas as pd
import pytest
import sympy

from symcorr import DataError, fit_law

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"t": RNG.uniform(1, 20, 40), "T": RNG.uniform(0, 30, 40)})
TABLE = TABLE.assign(Cl=RNG.uniform(1, 99, 40), grade=["a", "b"] * 20)
TABLE["loss"] = 5e6 * TABLE["t"] ** 0.6 * np.exp(-3400 / (TABLE["T"] + 273.15))
LAW = "A * t^n * exp(-Q/(T+273.15))"


def fit(law, table=TABLE, **keywords):
    return fit_law(table, law, cv=None, **keywords)


def values(equation):
    return equation.constants["value"].to_dict()


def test_names_that_are_columns_are_inputs_and_both_lists_are_shown():
    equation = fit(LAW)
    assert values(equation) == pytest.approx({"A": 5e6, "n": 0.6, "Q": 3400})
    assert equation.inputs == ["t", "T"]
    assert "Inputs of the formula: t, T (assumed in °C)." in equation.notes
    assert "Its constants: A, n, Q." in equation.notes


def test_symbols_find_headers_with_units_or_in_words_and_kelvin_is_not_added_twice():
    table = TABLE.rename(columns={"t": "Exposure time", "T": "T (K)"})
    table["T (K)"] += 273.15
    assert values(fit(LAW, table))["Q"] == pytest.approx(3400)
    assert values(fit("A * t^n * exp(-Q/T)", table))["Q"] == pytest.approx(3400)
    with pytest.raises(DataError, match=r"'T' has a median of 2\d\d.*implausible"):
        fit(LAW, TABLE.assign(T=TABLE["T"] + 273.15))


def test_columns_overrides_and_backticks_quote():
    table = TABLE.rename(columns={"t": "x 1", "T": "heat"})
    equation = fit("A * `x 1`^n * exp(-Q/(T+273.15))", table, columns={"T": "heat"})
    assert equation.predict(table) == pytest.approx(TABLE["loss"])


@pytest.mark.parametrize(
    ("law", "keywords", "message"),
    [
        ("A * t^n * cl", {}, "'cl' in the formula is not a column, but 'Cl' is"),
        ("A * t^n * exp(k*Cl) * grad", {}, "but 'grade' is"),
        ("loss = A * t", {}, "only the right-hand side"),
        ("power", {"inputs": ["age"]}, "Unknown column 'age'"),
        ("power", {"inputs": "T"}, r"needs t \(exposure time\)"),
        ("A * loss", {}, "'loss' is the target"),
        ("A * t * grade", {}, "holds labels.*by='grade'"),
        ("a * x0 + b", {}, "names none of the columns"),
        ("kleinsmith", {}, "Unknown law 'kleinsmith'. Did you mean 'klinesmith'"),
        ("norsok_m506", {}, "not for refitting.*published_law"),
        ("klinesmith", {}, r"needs TOW \(time of wetness\), SO2"),
        ("__import__('os').getcwd()", {}, "Unknown function"),
        ("A * sqrt(-t)", {}, "No constants were found.*rows 0, 1, 2"),
        ("t*(" + "+".join(f"c_{k}" for k in range(51)) + ")", {}, "51 constants; the limit is 50"),
        (3, {}, "must be text or a SymPy expression"),
        ("power", {"fixed": {"N": 1}}, "Unknown constant 'N'. Did you mean 'n'"),
        ("power", {"fixed": {"n": "half"}}, "n must be a finite number"),
        ("power", {"start": [1, 2]}, "start= must be a dictionary"),
        ("power", {"bounds": {"n": (1, 0)}}, r"bounds of n must be \(low, high\)"),
        ("power", {"bounds": {"n": (0, 1)}, "start": {"n": 2}}, "n = 2 is outside its bounds"),
        ("power", {"columns": {"time": "t"}}, "Unknown symbol of power 'time'"),
        ("power", {"columns": {"t": "age"}}, "Unknown column 'age'"),
        ("power", {"by": "grades"}, "Did you mean 'grade'"),
        ("power", {"by": "grade", "fixed": {"A": 1, "n": 1}}, "by= needs a constant"),
    ],
)
def test_mistakes_are_named_with_the_way_out(law, keywords, message):
    with pytest.raises(DataError, match=message):
        fit(law, **keywords)


def test_a_constant_named_like_an_unused_column_can_be_declared():
    assert list(values(fit("cl * t^c1", start={"cl": 1}))) == ["cl", "c1"]


def test_a_zero_typed_for_an_o_is_a_near_miss():
    with pytest.raises(DataError, match="'S02' in the formula is not a column, but 'SO2' is"):
        fit("A * t^n * S02", TABLE.rename(columns={"Cl": "SO2"}))


def test_the_floats_of_a_sympy_expression_are_refitted_and_its_integers_are_not():
    t, temperature = sympy.symbols("t T")
    rough = 4.1e6 * t**0.5 * sympy.exp(-3000.0 / (temperature + 273.15))
    assert sorted(values(fit(rough)).values()) == pytest.approx([-3400, 0.6, 5e6])
    assert len(values(fit(2.5 * t**2))) == 1
    assert list(values(fit(sympy.Symbol("A") * t**0.5))) == ["A"]


def test_an_equation_is_refitted_to_another_table():
    doubled = TABLE.assign(loss=2 * TABLE["loss"])
    assert fit(fit(LAW), doubled).predict(TABLE) == pytest.approx(doubled["loss"])


def test_a_formula_with_no_constants_is_only_checked():
    equation = fit_law(TABLE, "5e6 * t^0.6 * exp(-3400/(T+273.15))", n_jobs=1)
    assert equation.constants.empty
    assert equation.validation.rmse == pytest.approx(0, abs=1e-9)


def test_e_and_the_gas_constant_are_held_at_their_usual_values():
    found = values(fit("A * t^n * e^(-Ea/(R*(T+273.15)))"))
    assert found == pytest.approx({"A": 5e6, "n": 0.6, "e": np.e, "Ea": 3400 * 8.314, "R": 8.314})
    assert values(fit("R * t^n * exp(-e/(T+273.15))")) == pytest.approx(
        {"R": 5e6, "n": 0.6, "e": 3400}
    )


def test_kelvin_is_printed_plainly_and_a_division_by_celsius_is_pointed_out():
    kelvin = TABLE.rename(columns={"T": "T (K)"}).assign(**{"T (K)": TABLE["T"] + 273.15})
    assert repr(fit(LAW, kelvin)).endswith("exp(−3400/T)")
    law = "A * t^n * exp(-Q/(8.314*T))"
    assert "not in kelvin" in " ".join(fit(law).notes)
    assert "not in kelvin" not in " ".join(fit(law, kelvin).notes + fit(LAW).notes)


def test_constants_for_each_category_are_sent_to_by():
    with pytest.raises(DataError, match="use by='grade'"):
        fit("A[grade] * t^n")
