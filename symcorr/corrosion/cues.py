"""Headers in a user's own words, recognised by the telling word among them."""

import re

#: The kinds of meaning that are found here, and that a header does not spell out.
CUES = frozenset({"cue", "like a thickness"})

# The first of these whose word is in a header says which of an asset's thicknesses it holds.
_THICKNESSES = {
    "remaining_thickness": r"meas(ured)?|act(ual)?|readings?|remaining|residual|current|latest|ut",
    "required_thickness": r"min(imum)?|mawt|req(uired|d)?|retire(ment)?|renewal|discard",
    "wall_thickness": r"nom(inal)?|orig(inal)?|initial|design|built|new",
}
_THICKNESS = re.compile(r"thickness|thick|thk|wall|wt|mawt")
_BESIDE_THICKNESS = re.compile(r"t|as|avg|average|mean|pipe|shell|plate|tube|limit|allowable|of")

# With a unit that suits the quantity, one of its words is enough.
_TELLING = {
    "exposure_time": r"expos\w+|elapsed|buried|burial|immers\w+|service|operation|test|duration",
    "chloride_deposition": r"salt|salinity|chlorides?|cl|candle",
    "so2_deposition": r"so2|sulfation",
    "chloride": r"chlorides?|cl",
    "relative_humidity": r"humidity|rh",
    "co2_pressure": r"p*co2",
    "h2s_pressure": r"p*h2s",
}
# Words by which a header speaks of something else that has the same unit.
_ASIDE = re.compile(
    r"corr\w*|loss|gain|wetness|rain\w*|remaining|life|interval|next|since|above|below|over|under"
    r"|limit|threshold|critical|drop|range|variation"
)


def cued(words: list[str]) -> tuple[tuple[str, str], ...]:
    """The quantities that a header's words point to. Its unit has to bear one of them out."""
    if any(map(_ASIDE.fullmatch, words)):
        return ()
    return tuple((quantity, "cue") for quantity, cue in _TELLING.items() if _has(cue, words))


def thickness(words: list[str]) -> tuple[tuple[str, str], ...]:
    """Which thickness a header names, if it names nothing else.

    "Measured thk" says so plainly. "Measured" or "Nominal" alone may be a depth or a pipe's size,
    and is a thickness only if its values are like those of another thickness in the table.
    """
    rest = [w for w in words if not _THICKNESS.fullmatch(w) and not _BESIDE_THICKNESS.fullmatch(w)]
    if not all(_has("|".join(_THICKNESSES.values()), [word]) for word in rest):
        return ()
    kind = "plain" if any(map(_THICKNESS.fullmatch, words)) else "like a thickness"
    return tuple((each, kind) for each, cue in _THICKNESSES.items() if _has(cue, words))[:1]


def _has(pattern: str, words: list[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)
