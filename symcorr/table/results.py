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
    r"^(δ|delta ?)[wm]\b": "|%|.*(g|oz|lb).*",
    r"^([wm]|(w|m|wt|mass|weight) )[12fi]$": _MASS,
    r"\b(after|final(?! coat)|end|cleaned|lost|diff|change)\b": _MASS,
    r"^(pe|η|eta|((ci|inh|inhib|inhibitor|protection) )?eff(iciency)?)$": "%",
    r"^(percent(age)? )?(corrosion )?(inhibition|protection)$": "%",
    r"\b(c|conc|c?inh|coverage) θ$|θ 1 θ$": _ANY,
    r"^r ?(p|ct)$|^lpr$|(polari[sz]ation|charge transfer) resistance": "(?i)|.*(ω|ohm).*",
    r"^kp$|parabolic (rate )?constant": "|(?![cm]?m/s$|k?mol).*[gm].*/.*",
    r"\b(h2|hydrogen) evol|evolved (h2|hydrogen)": _ANY,
    r"\b(h2|hydrogen) vol(ume)?\b(?! frac| ratio| per ?cent)": "(?i)|(m?l|cc|cm3|cm³).*",
    r"probe reading|galvanic current": _ANY,
    r"\b(consumed|run ?off|released)\b": r"[mkµ]?g(/.*m².*)?",
    r"\b(fe2?|iron) (final|after|end)\b|\bfinal (fe2?|iron)\b": _ANY,
    r"\battack\b|scribe creep|creepage|undercut|\b(red|white) rust|rusted|corroded": f"{_LENGTH}|%",
    r"^(max |peak )?(depth|d t)$": "%",
    r"\b(n?pits?|pitted|pitting)\b|locali[sz]ed (corrosion|attack|depth)|点蚀|蚀坑|局部腐蚀": _ANY,
}
# A pitting resistance, or the state in which a specimen went in, is known before the test.
_AT_THE_START = r"^(initial|pre|prior|artificial|applied)\b|\bbefore (test|testing|exposure)$"
_BEFOREHAND = re.compile(
    f"pitting (resistance|index)|equivalent|critical|耐|当量|临界|{_AT_THE_START}"
)
# A header is about its last word, or the last before a preposition: "Pit water pH" is a pH, and
# "Pits in acid water" are pits.
_PREPOSITION = re.compile(r" (?:of|in|at|on|by|for|with|without|under|after|per|vs) ")
_CONDITION = re.compile(
    r"\b(ph|so2|cl|chlorides?|salt|inhibitor|biocide|chemical|water|solution|lining)"
    r"( (conc|concentration|content|level|load|dose|type|rate|consumed|released|run ?off))*$"
    r"|^distance (from|to) |^(test|trial) pit$|^creepage distance$|^weld undercut"
    r"|^pitting (test )?(method|scan rate)$|(fouling|biofilm|deposit|coating) surface coverage"
    r"|\b(ph|o2|oxygen|do|orp|rh|humidity|conductivity|temp|temperature) probe"
)
# What is worked out from the damage. As a target it takes the damage for an input.
_ASSESSMENTS = {
    r"^(erf|rpr|rsf|p ?burst)$|(burst|failure|safe|safe operating) pressure": _ANY,
    r"^(rl|half life|rem life)$": "y|month",
    r"^(rating|result|verdict|assessment|priority)$": "",
}
# What grows on a specimen that is weighed as it oxidises.
_GROWN = {
    r"^(oxide|scale)( layer| scale)?$": f"{_LENGTH}|nm|{_MASS}",
    r"^(oxide|scale)( layer| scale)? thickness$|^spall": _ANY,
}

_SCATTER = re.compile(
    r"(r?sd|std|st ?dev|(std?|standard) (dev|deviation|err|error)|sem|err|error|uncertainty)"
    r"|\d\d ci|ci ?\d\d"
)
_ONE_OF_SEVERAL = re.compile(
    r"\b(min|minimum|max|maximum|mean|avg|average|median)\b"
    r"|\b(coupon|specimen|sample|rep|replicate|run|trial|test) ?(\d|[a-e])$|(?<=[a-z]) ?\d$"
)
_ROOT_OF_TIME = r"/.*(√|sqrt|0[.,]5|1/2|½).*"
# Water soaks into concrete by the root of time too.
_SOAKING = re.compile(r"(?i)sorp|capillar|/\W*(sqrt\W*)?(s|sec|min)(?![a-z])")
# The lowest pressure class of a flange, which no score reaches.
_FLANGE_CLASS = 125
_SQUARED = ("²", "^2")
_ALIKE = 4
# Thicknesses are rounded, so they add up only to within this share of the loss's spread.
_ROUNDING = 0.15
# A sum may hold by chance in a few rows, and is plain to see in many.
_FEWEST_SUMS, _MOST_SUMS = 5, 2000


def gives_away(column: Column, target: Column, headers: Collection[str]) -> bool:
    """Whether a column, among these, is the target in another form or follows from it."""
    return _restates(column, target) or (
        _follows(column, target) and not _is_namesake(column, target, headers)
    )


def _restates(column: Column, target: Column) -> bool:
    """Whether a column is the target's square, its logarithm, or the like."""
    name, target_name = (split_header(each.name)[0] for each in (column, target))
    if name in (
        f"{base}{power}" for base in (target_name, f"({target_name})") for power in _SQUARED
    ):
        return True
    restated = name == target_name or is_derived(name) or is_derived(target_name)
    if restated and underived(name) == underived(target_name):
        return True
    by_root = re.fullmatch(re.escape(target.unit or "") + _ROOT_OF_TIME, column.unit or "")
    return bool(target.unit and by_root) and not _SOAKING.search(column.name)


def _follows(column: Column, target: Column) -> bool:
    """Whether a column's header tells of the same corrosion as the target's."""
    weighed = re.fullmatch(_MASS, target.unit or "") and not target.holds("mass_loss")
    return is_result(target) and (
        is_result(column)
        or _says(column, _ASSESSMENTS | (_GROWN if weighed else {}))
        or _summarises(column, target)
    )


def _is_namesake(column: Column, target: Column, headers: Collection[str]) -> bool:
    """Whether a condition that shares a result's name shows itself by its values or its company."""
    said = " ".join(name_words(column.name))
    if said == "sd":  # ISO 9223's chloride, which comes with Pd.
        too_wide = column.unit is None and column.high > 2 * max(target.high, -target.low)
        return too_wide or ["pd"] in map(name_words, headers)
    if said == "rp":  # A soil's redox potential.
        return column.unit is None and (column.low < 0 or target.holds("pit_depth"))
    if said == "rating":
        classes = any(re.search(r"\d{3}|PN", level) for level in column.levels)
        return classes or column.low >= _FLANGE_CLASS
    # The pit from which a test starts.
    return column.holds("pit_depth") and bool(re.search(_AT_THE_START, said))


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
        text = " ".join(said)
        return not (_BEFOREHAND.search(text) or _CONDITION.search(_PREPOSITION.split(text)[0]))
    return is_derived(name) and _names_outcome(underived(name))


def _names_outcome(name: str) -> bool:
    return any(
        QUANTITIES[quantity].outcome and kind in ("plain", "any")
        for quantity, kind in meanings(name)
    )


def _says(column: Column, vocabulary: dict[str, str]) -> bool:
    said = " ".join(name_words(column.name))
    unit = column.unit or ("%" if re.match("(?i)%|percent", column.name) else "")
    return not column.quantity and any(
        re.search(names, said) and re.fullmatch(units, unit) for names, units in vocabulary.items()
    )


def _summarises(column: Column, target: Column) -> bool:
    """Whether a column is the target's scatter, one of its extremes or one of its replicates."""
    if column.quantity or column.levels or column.unit not in (None, "%", target.unit):
        return False
    said, own = (" ".join(name_words(each.name)) for each in (column, target))
    rest, core = (_ONE_OF_SEVERAL.sub("", each).strip() for each in (said, own))
    chromium = re.search("Cr(?![a-z])", column.name)
    one_of_them = rest != said and not chromium and (rest in ("", core) or _names_outcome(rest))
    # A bare "min" may be minutes.
    alike = column.high / _ALIKE < target.high < column.high * _ALIKE
    return bool(_SCATTER.fullmatch(said)) or (one_of_them and alike)


def walls_left(frame: pd.DataFrame, columns: Collection[Column], target: Column) -> list[str]:
    """The lengths that are what the target left of a wall, whatever their headers.

    Added to the loss, such a column gives another column of thicknesses, or one same number.
    """
    sizes = units_of(QUANTITIES["wall_thickness"])
    if len(frame) > _MOST_SUMS:
        measured = frame[frame[target.name].notna()]
        frame = measured.sample(min(len(measured), _MOST_SUMS), random_state=0)
    lengths = {
        c.name: sizes[c.unit] * as_numbers(frame[c.name]).to_numpy()
        for c in columns
        if c.unit in sizes
    }
    loss = _loss_in_mm(frame, columns, target) if lengths else None
    if loss is None:
        return []
    wholes = [np.zeros(len(frame)), *lengths.values()]
    return [
        name
        for name, left in lengths.items()
        if any(_add_up(loss.to_numpy(), left, whole) for whole in wholes)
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


def _add_up(loss: np.ndarray, left: np.ndarray, whole: np.ndarray) -> bool:
    known = np.isfinite(loss) & np.isfinite(left) & np.isfinite(whole)
    if known.sum() < _FEWEST_SUMS:
        return False
    loss, left, whole = loss[known], left[known], whole[known]
    # Where the loss and the whole agree by themselves, any thin layer would add up with them.
    return bool((loss + left - whole).std() < _ROUNDING * min(loss.std(), (loss - whole).std()))
