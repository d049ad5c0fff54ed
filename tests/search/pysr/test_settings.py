import pytest

from symcorr.errors import DataError
from symcorr.search.pysr.settings import operators, settings


@pytest.mark.parametrize(
    ("given", "dropped"),
    [
        ({"niterations": 500}, "max_evals"),
        ({"timeout_in_seconds": 600}, "max_evals"),
        ({"parallelism": "multithreading"}, "deterministic"),
        ({"procs": 4}, "parallelism"),
        ({"operators": {2: ["+", "*"]}}, "binary_operators"),
        ({"loss_function": "my_objective"}, "elementwise_loss"),
    ],
)
def test_the_users_options_displace_those_that_would_clash(given, dropped):
    assert dropped in settings({}, "normal", 0, huber=1.0)
    sent = settings(given, "normal", 0, huber=1.0)
    assert dropped not in sent
    assert given.items() <= sent.items()


def test_limits_are_set_only_on_operators_in_use():
    given = {"binary_operators": ["+", "*"], "unary_operators": ["exp", "inv(x) = 1/x"]}
    sent = settings(given, "normal", 0)
    assert operators(sent) == ["+", "*", "exp", "inv"]
    assert (sent["constraints"], list(sent["nested_constraints"])) == ({}, ["exp"])


def test_limits_from_the_command_lines_json_become_tuples():
    assert settings({"constraints": {"^": [9, 1]}}, "quick", 0)["constraints"] == {"^": (9, 1)}


def test_an_option_that_cannot_reach_the_worker_is_named():
    with pytest.raises(DataError, match="option 'early_stop_condition' cannot be sent"):
        settings({"early_stop_condition": lambda loss: loss < 1}, "quick", 0)
