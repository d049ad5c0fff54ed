import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symcorr.cli.keywords import in_options

OPTIONS = {"--attention", "--by", "--cells", "--column", "--cv", "--fixed", "--groups"}
OPTIONS |= {"--max-rows", "--physics", "--rate", "--replace", "--seed", "--time"}


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("Name one with time=.", "Name one with --time."),
        ("The model's age is 't'. Leave time= out.", "The model's age is 't'. Leave --time out."),
        ("Say rate='mean' or rate=\"mean\".", "Say --rate mean or --rate mean."),
        ("Pass cv=None, cv=5; groups=None", "Pass --cv 0, --cv 5; --groups none"),
        ("With attention=True or physics=False.", "With --attention or --no-physics."),
        ("Use physics=False (--no-physics).", "Use --no-physics."),
        ("random_state= and max_rows=10.", "--seed and --max-rows 10."),
        ("Consider fixed={'n': 0.5, 'b': -1e-05}.", "Consider --fixed n=0.5 --fixed b=-1e-05."),
        ("Use columns={'t': 'age {y}'} (--column).", "Use --column 't=age {y}'."),
        ("Use columns={'t': ...}.", "Use --column t=...."),
        ("Choose with cells= (--cells A1:C9).", "Choose with --cells A1:C9."),
        ("Say so with replace= (--replace 'a)=').", "Say so with --replace 'a)='."),
    ],
)
def test_a_keyword_becomes_its_option(python, command):
    assert in_options(python, OPTIONS) == command


@pytest.mark.parametrize(
    "message",
    [
        "Give the rows to compare with as background=.",
        "The target rate=high holds labels.",
        "Cannot write out/time=5.",
        "Consider fixed={'n': nan}.",
        "The law is fixed={a b}.",
    ],
)
def test_what_is_no_option_stays(message):
    assert in_options(message, OPTIONS) == message


HEADERS = st.lists(
    st.sampled_from([*"'\"\\ {}()$.a", "time=", " cv=None ", "(--by x)"]), min_size=1
)


@given(HEADERS.map("".join))
def test_a_header_stays_text_and_a_shell_would_read_it_back(header):
    told = in_options(f"The law's column {header!r} holds labels: use by={header!r}", OPTIONS)
    kept = f"The law's column {header!r} holds labels: use "
    assert told.startswith(kept)
    assert shlex.split(told.removeprefix(kept)) == ["--by", header]
