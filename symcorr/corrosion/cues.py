"""Headers in a user's own words, recognised by the telling word among them."""

import re

#: The kinds of meaning that are found here, and that a header does not spell out.
CUES = frozenset({"cue", "like a thickness"})
THICKNESSES = ("wall_thickness", "required_thickness", "remaining_thickness")

# The first of these whose word is in a header says which of an asset's thicknesses it holds.
_WHICH = (
    ("required_thickness", "mawt|tmin|req|reqd|required|retire|retirement|renewal|discard"),
    ("wall_thickness", "nom|nominal|orig|original|initial|built"),
    ("remaining_thickness", "meas|measured|act|actual|readings?|remaining|residual|current|ut"),
    ("remaining_thickness", "gauged|rem|remnant|last|latest|lowest"),
    ("required_thickness", "min|minimum"),
)
_THICKNESS = "thickness|thick|thk|wall|mawt"
_ALLOWED = "allowable|limit"
_NEUTRAL = "t|wt|as|avg|average|mean|pipe|shell|plate|tube|of"
_OF_A_LAYER = (
    "coating|film|paint|lining|insulation|scale|oxide|cover|concrete|sleeve|cladding|liner|wrap"
)

# With a unit that suits the quantity, one of its words is enough.
_TELLING = {
    "chloride_deposition": "salt|salinity|chlorides?|cl|candle",
    "so2_deposition": "so2|sulfation",
    "co2_pressure": "p*co2",
    "h2s_pressure": "p*h2s",
}
# Words by which a header speaks of something else that has the same unit.
_ASIDE = r"corr\w*|loss|gain|limit|threshold|critical|drop|range|variation"


def cued(words: list[str]) -> tuple[tuple[str, str], ...]:
    """The quantities that a header's words point to. Its unit has to bear one of them out."""
    if _has(_ASIDE, words):
        return ()
    return tuple((quantity, "cue") for quantity, cue in _TELLING.items() if _has(cue, words))


def thickness(words: list[str]) -> tuple[tuple[str, str], ...]:
    """Which thickness a header names, if it names nothing else.

    "Measured thk" says so plainly. "Measured" or "Nominal" alone may be a depth or a pipe's size,
    and is a thickness only if its values are like those of another thickness in the table.
    """
    known = "|".join([*(cue for _, cue in _WHICH), _THICKNESS, _ALLOWED, _NEUTRAL])
    which = next((quantity for quantity, cue in _WHICH if _has(cue, words)), None)
    if which is None or not all(re.fullmatch(known, word) for word in words):
        return ()
    short = "wt" in words or "".join(words) == "tmin"
    kind = "plain" if _has(_THICKNESS, words) else "cue" if short else "like a thickness"
    return (("required_thickness" if _has(_ALLOWED, words) else which, kind),)


def mentions_thickness(words: list[str]) -> bool:
    """Whether a header speaks of the thickness of a wall, and not that of a layer on it."""
    return _has(f"{_THICKNESS}|wt", words) and not _has(_OF_A_LAYER, words)


def may_be_reading(words: list[str]) -> bool:
    """Whether a length could be what is left of a wall. So may a "Min wall": the lowest reading."""
    if _has(f"{_WHICH[0][1]}|{_ALLOWED}|design|t", words):
        return False
    return mentions_thickness(words) or _has(_WHICH[2][1], words)


def _has(pattern: str, words: list[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)
