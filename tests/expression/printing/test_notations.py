import pytest

from symcorr.expression.printing.notations import MATHML, OMML, latex_text, printable


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"50% \input{x}", r"50\% \textbackslash{}input\{x\}"),
        ("a--b-c", "a-{}-b-c"),
        ("ğżő", r"\u{g}\.{z}\H{o}"),
        ("é m²", r"\'{e} m\textsuperscript{2}"),
        ("温", "{[}U+6E29{]}"),
    ],
)
def test_latex_prints_text_and_obeys_none_of_it(text, latex):
    assert latex_text(text) == latex


def test_markup_and_control_characters_are_disarmed():
    assert printable("a\x1b[2Jb\n\u202ec") == "a [2Jb  c"
    assert all("&lt;b&gt; &amp;" in marks.word("<b>\0&") for marks in (MATHML, OMML))
