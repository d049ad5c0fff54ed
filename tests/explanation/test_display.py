import pandas as pd
from lxml import html

from symcorr.explanation.display import as_html, as_text

CELLS = pd.DataFrame({"input": ["pH", "chloride"], "share": ["7 %", "93 %"]})


def test_the_table_stands_aligned_between_the_findings_and_the_notes():
    assert as_text(["First.", "Second."], CELLS, ["A note.", ""]).splitlines() == [
        "First.",
        "Second.",
        "",
        "  input     share",
        "  pH        7 %",
        "  chloride  93 %",
        "",
        "A note.",
    ]


def test_a_long_line_is_wrapped_but_no_name_is_split():
    words = ["log-linear", "--column", "a" * 120] * 3 + ["pre-oxidised"] * 30
    lines = as_text([" ".join(words)], CELLS, []).partition("\n\n")[0].splitlines()
    assert " ".join(lines).split() == words
    assert all(len(line) <= 100 or len(line.split()) == 1 for line in lines)
    assert all(line.startswith("  ") for line in lines[1:])


def test_the_users_text_stays_text():
    text = "<script>x</script> & $a$ " + "long " * 30 + "end"
    cells = pd.DataFrame({text: [text]})
    page = html.fromstring(as_html([text], cells, [text]))
    assert [each for each in page.itertext() if each.strip()] == [text] * 4
    assert "tex2jax_ignore" in page.classes
    clears = "\x1b[2J"
    assert "\x1b" not in as_text([clears], pd.DataFrame({clears: [clears]}), [clears])
