"""Which quantity each column holds, judged by its header, its values and its neighbours."""

import re
from collections.abc import Iterable

import pandas as pd

from symcorr.corrosion.cues import CUES, THICKNESSES
from symcorr.corrosion.names import meanings, names_asset_age, words
from symcorr.corrosion.quantities import ELEMENTS, QUANTITIES, Quantity
from symcorr.corrosion.units import canonical, plausible, split_header, units_of
from symcorr.table.frames import are_years, as_numbers

Recognised = dict[str, tuple[Quantity | None, str | None]]

# A unit that names the quantity by itself.
_BY_UNIT = {
    **dict.fromkeys(("°C", "°F"), "temperature"),
    **dict.fromkeys(("mm/y", "µm/y", "mpy", "in/y"), "corrosion_rate"),
    **dict.fromkeys(("Ω·m", "Ω·cm", "kΩ·cm"), "resistivity"),
}
_NOT_MEASURED = {"std", "sd", "error", "allowable", "allowed", "design", "limit"}
# What else comes in such a unit: C is also the coulomb.
_OTHERWISE = re.compile(
    r"(?i)(evaporation|accretion|sedimentation)(?!.*(°|temp))|charge(.passed)?[ _,/(\[]+C\W*$"
)
_YEAR = QUANTITIES["calendar_year"]
_AIR = {"relative_humidity", "time_of_wetness", "so2_deposition", "chloride_deposition"}
_SOIL = {"pipe_potential", "resistivity", "water_content", "bulk_density", "soil_class"}
_GAS = {"co2_pressure", "co2_fugacity", "h2s_pressure", "co2_fraction", "h2s_fraction"}
_SOIL_SYMBOLS = {"pp", "re", "wc", "bd", "cc", "bc", "sc", "rp"}
# Meanings that hold even against a unit: a length called "depth" beside a rate is no pit.
_STRICT = {"no outcome", "soil, no outcome", "air, no outcome", "soil only", "gas only"}
_STRICT |= {"like a thickness", "no outcome, no CP"}
_PROTECTION = re.compile(r"\b(i?c?cp|cathodic protection|impressed|rectifier)\b")
_POLARISATION = {"rp", "rct", "lpr"}
# An experiment applies no more different currents than this.
_MOST_SETTINGS = 8
# A pipe's size is at least some seven times its wall.
_ALIKE = 4


def recognise(frame: pd.DataFrame) -> Recognised:
    """The quantity and the unit of every column; either is None where it is not known."""
    headers = {header: split_header(header) for header in frame.columns}
    names = {name for name, _ in headers.values()}
    found: dict[str, Quantity | None] = {}
    # Plain names come first, then what they make clear, then what that makes clear.
    settings = {"plain", "any"}
    for _ in range(3):
        found = {
            header: _quantity(name, unit, frame[header], settings)
            for header, (name, unit) in headers.items()
        }
        known = [each for header, each in found.items() if each and not _leans(header)]
        settings = _settings(known, names)
    times = [header for header, each in found.items() if each and each.name == "exposure_time"]
    if not all(map(names_asset_age, times)):
        found |= dict.fromkeys(filter(names_asset_age, times))
    known_columns = {header: (found[header], unit) for header, (_, unit) in headers.items()}
    return known_columns | _like_thicknesses(frame, known_columns)


def _like_thicknesses(frame: pd.DataFrame, known: Recognised) -> Recognised:
    """The columns that a word such as "Nominal" and their likeness to a thickness make one."""
    sure = [
        (unit, as_numbers(frame[header]).median())
        for header, (quantity, unit) in known.items()
        if quantity and quantity.name in THICKNESSES
    ]
    return {
        header: (QUANTITIES[name], unit)
        for header, (_, unit) in known.items()
        for name, kind in meanings(split_header(header)[0])
        if kind == "like a thickness"
        for its_unit, size in sure
        if unit == its_unit and size / _ALIKE < as_numbers(frame[header]).median() < size * _ALIKE
    }


def _leans(header: str) -> bool:
    """Whether a header's meaning rests on what the other columns are not."""
    name, _ = split_header(header)
    kinds = {kind for _, kind in meanings(name)}
    return not kinds.isdisjoint(_STRICT) or name == "t"


def _settings(quantities: Iterable[Quantity], names: set[str]) -> set[str]:
    """The kinds of table that this one is, as `names.AMBIGUOUS` calls them."""
    known = {quantity.name for quantity in quantities}
    folded = {name.casefold() for name in names}
    outcome = any(QUANTITIES[name].outcome for name in known)
    symbols = {symbol.casefold() for symbol in ELEMENTS if len(symbol) > 1} & folded
    elements = {element.name for element in ELEMENTS.values()} & known
    air = bool(known & _AIR)
    timed = "exposure_time" in known
    soil = bool(known & _SOIL) or len(folded & _SOIL_SYMBOLS) >= (1 if "pit_depth" in known else 3)
    alloy = max(len(symbols), len(elements)) >= 2
    no_outcome = not outcome and folded.isdisjoint({"y", "target"})
    wall = "wall_thickness" not in known and ("diameter" in known or (timed and outcome))
    protected = "pipe_potential" in known or any(_PROTECTION.search(n) for n in folded)
    holds = {
        "air": air,
        "water": not air,
        "soil": soil,
        "soil only": soil,
        "gas": bool(known & _GAS),
        "gas only": bool(known & _GAS),
        "alloy": alloy,
        "no alloy": outcome and not alloy,
        "capitals": {"NI", "MO"} & names and "Cr" not in names,
        "corrosion": outcome,
        "untimed": not timed,
        "wall": wall,
        "no outcome": no_outcome,
        "no outcome, no CP": no_outcome and not protected,
        "polarised": "corrosion_potential" in known or not folded.isdisjoint(_POLARISATION),
        "soil, no outcome": soil and no_outcome,
        "air, no outcome": air and no_outcome,
    }
    return {"plain", "any", *(kind for kind, true in holds.items() if true)}


def _quantity(
    name: str, unit: str | None, values: pd.Series, settings: set[str]
) -> Quantity | None:
    options = [(QUANTITIES[quantity], kind) for quantity, kind in meanings(name)]
    if canonical(unit or "") not in (None, "%", *units_of(QUANTITIES["wall_thickness"])):
        options = [(q, kind) for q, kind in options if q.name not in THICKNESSES]
    suited = [(q, kind) for q, kind in options if unit is None or unit in units_of(q)]
    choices = [q for q, kind in suited if _could_be(q, kind, values, unit, settings)]
    if unit is not None:
        choices += [q for q, kind in suited if kind not in _STRICT]
        choices += [q for q, kind in options if kind == "plain"]
        unnamed = all(kind in CUES for _, kind in options)
        measured = _NOT_MEASURED.isdisjoint(words(name)) and not _OTHERWISE.search(str(values.name))
        if unit in _BY_UNIT and unnamed and measured:
            choices.append(QUANTITIES[_BY_UNIT[unit]])
    if choices:
        return _or_calendar(choices[0], name, unit, values)
    return _YEAR if {"year", "yr"} & {*words(name)} and are_years(as_numbers(values)) else None


def _could_be(
    quantity: Quantity, kind: str, values: pd.Series, unit: str | None, settings: set[str]
) -> bool:
    """Whether the other columns suggest a meaning, and the values bear it out."""
    if kind not in settings:
        return False
    if kind == "no outcome, no CP":
        # Protective currents are quoted in mA/m², and corrosion currents seldom are.
        return not _are_settings(values) and (unit != "mA/m²" or "polarised" in settings)
    if kind.endswith("no outcome") and unit in ("m", "cm"):
        # A depth of metres is that of the water or the soil.
        return plausible(quantity, as_numbers(values), unit)
    if unit or kind not in ("alloy", "wall"):
        return True
    numbers = as_numbers(values)
    return plausible(quantity, numbers, quantity.unit) and (kind == "alloy" or numbers.min() > 0)


def _are_settings(values: pd.Series) -> bool:
    """Whether a few values all recur, as those that were set do and measured ones do not."""
    counts = values.value_counts()
    return len(counts) <= _MOST_SETTINGS and bool(counts.min() > 1)


def _or_calendar(quantity: Quantity, name: str, unit: str | None, values: pd.Series) -> Quantity:
    """A time in years that lies near 2000 is a date, not a duration."""
    dated = (
        quantity.name == "exposure_time"
        and unit in (None, "y")
        and words(name) != words(quantity.label)
        and are_years(as_numbers(values))
    )
    return _YEAR if dated else quantity
