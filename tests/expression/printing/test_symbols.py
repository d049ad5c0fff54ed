import re

from symcorr.expression.printing.symbols import pieces, short_symbols


def test_symbols_are_short_and_look_different(awkward_names):
    symbols = short_symbols([*awkward_names, "Mean air temperature"], {"Mean air temperature": "T"})
    assert len(set(map(pieces, symbols.values()))) == len(symbols)
    assert [symbols[c] for c in ("Cl", "Si", "Mean air temperature")] == ["Cl", "Si", "T"]
    assert all(re.fullmatch(r"\w{1,8}", symbol) for symbol in symbols.values())


def test_a_header_that_is_a_symbol_keeps_it_from_one_with_a_unit():
    symbols = short_symbols(["Cl (ppm)", "Cl", "time of wetness"])
    assert list(symbols.values()) == ["Cl_2", "Cl", "tow"]
