"""Columns that are known only once the corrosion has happened, and so give a target away."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from symcorr.corrosion.cues import thickness
from symcorr.corrosion.names import is_derived, meanings, name_words, underived
from symcorr.corrosion.quantities import QUANTITIES
from symcorr.corrosion.units import split_header, units_of
from symcorr.table.columns import Column
from symcorr.table.frames import as_numbers

_CONSEQUENCES = ("remaining_thickness", "required_thickness", "remaining_life")

_ANY, _LENGTH, _MASS = ".*", "mm|µm|mil|in", r"[mk]?g(/[cd]?m²)?"
# The words of a header that tell of the damage, with the units in which they do.
_DAMAGE = {
    r"^ie$|severity|corrosivity|腐蚀等级|缓蚀率|inhibition efficiency|surface coverage": _ANY,
    r"(corrosion|damage|risk|rust) (class|category|grade|level|rating|rank)": _ANY,
    r"(final|remaining) (mass|weight)|(mass|weight) (after|change|difference)": _ANY,
    r"^(δ|delta ?)[wm]\b": _ANY,
    r"^([wm]|(w|m|wt|mass|weight) )[12fi]$|\b(after|final|end|cleaned|lost|diff|change)\b": _MASS,
    r"^(pe|η|eta|((inh|inhib|inhibitor|protection) )?eff(iciency)?)$": "%",
    r"\bc\w* θ$|θ 1 θ$": _ANY,
    r"^r ?(p|ct)$|^lpr$|(polari[sz]ation|charge transfer) resistance": "(?i)|.*(ω|ohm).*",
    r"^kp$|parabolic (rate )?constant": "|.*[gm].*/.*",
    r"\b(h2|hydrogen) (evol|vol)|evolved (h2|hydrogen)": _ANY,
    r"probe reading|galvanic current": _ANY,
    r"\b(consumed|run ?off|released)\b": r"[mkµ]?g(/.*m².*)?",
    r"\b(fe2?|iron) (final|after|end)\b|\bfinal (fe2?|iron)\b": _ANY,
    r"\battack\b|scribe creep|creepage|undercut|\b(red|white) rust|rusted|corroded": f"{_LENGTH}|%",
    r"^(max |peak )?(depth|d t)$": "%",
    r"\b(n?pits?|pitted|pitting)\b|locali[sz]ed (corrosion|attack|depth)|点蚀|蚀坑|局部腐蚀": _ANY,
}
# A pitting resistance, or the state in which a specimen went in, is known before the test.
_BEFOREHAND = re.compile(
    r"pitting (resistance|index)|equivalent|critical|^(initial|pre|prior)\b|耐|当量|临界"
)
# What is worked out from the damage. As a target it takes the damage for an input.
_ASSESSMENTS = {
    r"^(erf|rpr|rsf|p ?burst)$|(burst|failure|safe|safe operating) pressure": _ANY,
    r"^(rl|half life|rem life)$": "y|month",
    r"^(rating|result|verdict|assessment|priority)$": "",
}
_GROWN = {r"^(oxide|scale)( layer| scale)?( thickness)?$|^spall": _ANY}

_SCATTER = re.compile(
    r"(r?sd|std|st ?dev|(std?|standard) (dev|deviation|err|error)|sem|err|error|uncertainty)"
    r"|\d\d ci|ci ?\d\d"
)
_ONE_OF_SEVERAL = re.compile(
    r"\b(min|minimum|max|maximum|mean|avg|average|median)\b"
    r"|\b(coupon|specimen|sample|rep|replicate|run|trial|test) ?(\d|[a-e])$|(?<=[a-z]) ?\d$"
)
_ROOT_OF_TIME = r"/.*(√|sqrt|0[.,]5|1/2|½).*"
_SQUARED = ("²", "^2")
_ALIKE = 4
# Thicknesses are rounded, so they add up only to within this share of the loss's spread.
_ROUNDING = 0.15


def gives_away(column: Column, target: Column) -> bool:
    """Whether a column's header shows it to be the target in another form, or to follow from it."""
    name, target_name = (split_header(each.name)[0] for each in (column, target))
    if name in (
        f"{base}{power}" for base in (target_name, f"({target_name})") for power in _SQUARED
    ):
        return True
    restated = name == target_name or is_derived(name) or is_derived(target_name)
    if restated and underived(name) == underived(target_name):
        return True
    if target.unit and re.fullmatch(re.escape(target.unit) + _ROOT_OF_TIME, column.unit or ""):
        return True
    weighed = re.fullmatch(_MASS, target.unit or "") and not target.holds("mass_loss")
    return is_result(target) and (
        is_result(column)
        or _says(column, _ASSESSMENTS | (_GROWN if weighed else {}))
        or _summarises(column, target)
    )


def is_result(column: Column) -> bool:
    """Whether a column is a measure of the corrosion that has happened."""
    if column.quantity:
        return column.quantity.outcome or column.holds(*_CONSEQUENCES)
    name, said = split_header(column.name)[0], name_words(column.name)
    if said in (["θ"], ["theta"], ["coverage"]):
        # A coverage is a share, where an angle or a water content of that name is mostly not.
        return column.unit is None and column.high <= 1
    if "remaining_thickness" in dict(thickness(said)):
        return bool(re.fullmatch(_LENGTH, column.unit or ""))
    if _says(column, _DAMAGE):
        return not _BEFOREHAND.search(" ".join(said))
    return is_derived(name) and _names_outcome(underived(name))


def _names_outcome(name: str) -> bool:
    return any(
        QUANTITIES[quantity].outcome and kind in ("plain", "any")
        for quantity, kind in meanings(name)
    )


def _says(column: Column, vocabulary: dict[str, str]) -> bool:
    said = " ".join(name_words(column.name))
    return not column.quantity and any(
        re.search(names, said) and re.fullmatch(units, column.unit or "")
        for names, units in vocabulary.items()
    )


def _summarises(column: Column, target: Column) -> bool:
    """Whether a column is the target's scatter, one of its extremes or one of its replicates."""
    if column.quantity or column.levels or column.unit not in (None, "%", target.unit):
        return False
    said, own = (" ".join(name_words(each.name)) for each in (column, target))
    rest, core = (_ONE_OF_SEVERAL.sub("", each).strip() for each in (said, own))
    one_of_them = rest != said and (rest in ("", core) or _names_outcome(rest))
    # A bare "min" may be minutes.
    alike = column.high / _ALIKE < target.high < column.high * _ALIKE
    return bool(_SCATTER.fullmatch(said)) or (one_of_them and alike)


def walls_left(frame: pd.DataFrame, columns: Collection[Column], target: Column) -> list[str]:
    """The lengths that are what the target left of a wall, whatever their headers.

    Added to the loss, such a column gives another column of thicknesses, or one same number.
    """
    sizes = units_of(QUANTITIES["wall_thickness"])
    lengths = {
        c.name: sizes[c.unit] * as_numbers(frame[c.name]) for c in columns if c.unit in sizes
    }
    loss = _loss_in_mm(frame, columns, target) if lengths else None
    if loss is None:
        return []
    return [
        name
        for name, left in lengths.items()
        if any(_cancels(loss, left - whole) for whole in (0.0, *lengths.values()))
    ]


def _loss_in_mm(
    frame: pd.DataFrame, columns: Collection[Column], target: Column
) -> pd.Series | None:
    lengths, rates, times = (
        units_of(QUANTITIES[name]) for name in ("wall_thickness", "corrosion_rate", "exposure_time")
    )
    if target.unit in lengths and target.holds("thickness_loss", "pit_depth"):
        return lengths[target.unit] * as_numbers(frame[target.name])
    time = next((each for each in columns if each.holds("exposure_time")), None)
    if target.unit in rates and time and time.unit in times:
        years = times[time.unit] / times["y"] * as_numbers(frame[time.name])
        return rates[target.unit] * as_numbers(frame[target.name]) * years
    return None


def _cancels(loss: pd.Series, change: pd.Series) -> bool:
    known = np.isfinite(loss + change)
    return bool((loss + change)[known].std() < _ROUNDING * loss[known].std())
