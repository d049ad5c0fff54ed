"""The section on remaining life."""

from collections.abc import Iterator
from functools import partial
from math import isfinite

import pandas as pd

from symcorr.assessment.life_display import CAVEAT, plot_life, supported, time_text
from symcorr.models.summary import number
from symcorr.reporting.document import (
    Amount,
    Block,
    Bullets,
    Cell,
    Heading,
    Paragraph,
    Table,
    amount,
)
from symcorr.reporting.pictures import picture

_ROWS_ON_A_PAGE = 30


def remaining_lives(ranking: pd.DataFrame) -> Iterator[Block]:
    """The ranking, how it was made, and how to read it."""
    unit, horizon = ranking.attrs["time_unit"], ranking.attrs["horizon"]
    yield Heading("Remaining life")
    yield Paragraph(
        f"{CAVEAT} The central life is the time until the predicted damage reaches the limit. The "
        "conservative life uses a one-sided 95 % bound on growth, and is never longer than the "
        "life at the average rate so far. The next inspection is at half of it, and within "
        f"{number(ranking.attrs['cap'])} {unit}."
    )
    beyond = (
        f"“Beyond data” marks a life that would end after {number(horizon)} {unit}, "
        "the greatest age in the data."
    )
    yield Bullets([*ranking.attrs["notes"], *[beyond] * isfinite(horizon)])
    some_measured = bool(ranking["measured"].any())
    height = 1 + 0.15 * min(len(ranking), 20)
    caption = "The most urgent assets."
    yield picture("life", caption, partial(plot_life, ranking), inches=(6.3, height))
    rows = [
        [
            row.asset,
            amount(row.age),
            amount(row.damage),
            amount(row.limit),
            *map(_time, (row.life, row.life_conservative, row.next_inspection)),
            row.status + " (unmeasured)" * (some_measured and not row.measured),
            row.drivers,
        ]
        for row in supported(ranking).itertuples()
    ]
    in_depth = f" ({ranking.attrs['unit']})" if ranking.attrs["unit"] else ""
    header = ["Asset", f"Age ({unit})", f"Damage{in_depth}", f"Limit{in_depth}"]
    header += [f"{name} ({unit})" for name in ("Central life", "Conserv. life", "Inspect within")]
    caption = "Assets, most urgent first."
    yield Table("ranking", caption, [*header, "Status", "Drivers"], rows, _ROWS_ON_A_PAGE)


def _time(time: float) -> Cell:
    text = time_text(time)
    return Amount(float(text.replace("−", "-")), text) if isfinite(time) else text
