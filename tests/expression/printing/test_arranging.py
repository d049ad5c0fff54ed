from symcorr.expression.parser import parse
from symcorr.expression.printing.arranging import factors, signed, terms
from symcorr.expression.tree import Constant, Variable


def test_signs_are_gathered_and_a_constant_keeps_its_name():
    assert signed(Constant(-2.0, "A") * Variable("x")) == (True, Constant(2.0, "A") * Variable("x"))
    assert signed(parse("-x / -2")) == (False, parse("x / 2"))


def test_a_subtracted_bracket_stays_whole():
    assert terms(parse("a - (b - c)")) == [(False, parse("a")), (True, parse("b - c"))]


def test_numbers_lead_and_exponentials_come_last():
    in_order = ["2", "t^0.5", "r^-1", "(1 + c)", "log(c)", "exp(T)"]
    assert factors(parse("*".join(["1", *in_order[::-1]]))) == list(map(parse, in_order))
