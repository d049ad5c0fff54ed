from dataclasses import dataclass
from typing import Annotated

import typer
from typer.testing import CliRunner

from symcorr.cli.groups import with_groups


@dataclass
class Coupon:
    name: Annotated[str, typer.Argument()]
    area: Annotated[float, typer.Option(help="The exposed area.")] = 1.0


def weigh(coupon: Coupon, mass: float = 0.0):
    """Weigh a coupon."""
    print(coupon, mass)


def invoke(*arguments):
    application = typer.Typer()
    application.command()(with_groups(weigh))
    return CliRunner().invoke(application, arguments).output


def test_a_groups_fields_are_options_and_arrive_as_one_object():
    assert invoke("c1", "--mass", "3", "--area", "2") == "Coupon(name='c1', area=2.0) 3.0\n"
    assert invoke("c1") == "Coupon(name='c1', area=1.0) 0.0\n"


def test_the_help_has_the_commands_words_and_the_fields():
    shown = invoke("--help")
    assert "Weigh a coupon." in shown
    assert "The exposed area." in shown
