"""Headers that mark a column as a site, a label or a category, and not as a measurement."""

import re

import pandas as pd

from symcorr.corrosion.names import name_words, words
from symcorr.corrosion.quantities import Quantity
from symcorr.corrosion.units import canonical
from symcorr.table.frames import as_numbers

#: The quantities that may be given as names.
NOMINAL = ("pitting", "coating", "soil_class")

_NUMBER = "(?:id|no|nr|num|number|name|code|tag|label|ref|编号|名称)"
_SPECIMEN = "coupon|specimen|sample|panel|prism"
_SITE = re.compile(
    "(?:test|exposure|sampling|inspection|monitoring|data|literature|weather|field(?!lab)|trial)?"
    "(?:site|station|location|place|city|town|line|pipeline|pipe|segment|asset|well|field|plant"
    "|vessel|ship|tank|bridge|structure|dig|excavation|reference|ref|study|source|paper|author"
    "|rack|stand|platform|facility|equipment|spool|borehole|pile|pier|building|probe|flowline|harbou?r"
    "|circuit|(?:cooling)?tower|berth|standort"
    "|publication|citation|doi|lab|laboratory|cml|tml|point|heat|batch"
    f"|{_SPECIMEN}|试验站|站点|地点|文献)s?{_NUMBER}?"
)
_SPECIMEN_SIZE = re.compile(
    f"((initial|original|{_SPECIMEN}) )+(mass|weight|wt)|(mass|weight|wt) (before|initial)( .+)?"
    f"|[wm] ?0|((exposed|surface|{_SPECIMEN}) )+area"
)
_REMARK = "comments?|notes?|remarks?|description|备注"
_LABEL = re.compile(
    rf"{_NUMBER}|index|idx|row|sno|serial|obs|record|run|rep|replicate|unnamed\w*|{_REMARK}|序号|"
)
_NO_GROUP = re.compile(f"{_REMARK}|(rep|replicate|repeat|repetition|duplicate){_NUMBER}?")
# Such a number measures something.
_MEASURING = re.compile("(cycle|day|week|month|reynolds|schmidt|sherwood|acid|grit|grainsize)n[or]")
# A "Test" may be a method and a "Joint" a weld, so these are labels only where they are numbered.
_COUNTED = (
    "test|trial|expt|experiment|repeat|repetition|case|core|beam|slab|anomaly|defect|feature"
    "|joint|plate|weld|item|reading|measurement|job|report"
)
_SERIAL = re.compile(
    rf"(?i)\b(({_COUNTED}|exp|run)\W*(#|num|number)|s/n|(serial|imo)( number)?)\W*$"
)
_CATEGORY = re.compile(
    r"(?:^| )(?:grade|steel|alloy|material|metal|type|class|category|group|coating|uns)$|牌号|类型"
)


def names_site(header: str) -> bool:
    """Whether a header is that of a site, an asset, a specimen or a study."""
    return bool(_SITE.fullmatch("".join(words(header))))


def names_place(header: str) -> bool:
    """Whether a site's header is that of a place, whatever its cells look like."""
    return names_site(header) and bool(re.search("(?i)site|station|rack|cml|tml", header))


def names_point(header: str) -> bool:
    """Whether a site's header is that of one spot on a wall, which is measured again and again."""
    return names_site(header) and bool(re.search("(?i)cml|tml|point", header))


def names_part(header: str) -> bool:
    """Whether a site's header is that of a part of some larger one, within which it is numbered."""
    return names_point(header) or bool(re.search("(?i)rack|stand|probe|spool|pile", header))


def names_specimen(header: str) -> bool:
    """Whether a site's header is that of a specimen, of which one place may have many."""
    return bool(re.search(_SPECIMEN, header, re.IGNORECASE))


def names_specimen_size(header: str) -> bool:
    """Whether a header is that of a specimen's mass or area, which differ even among replicates."""
    return bool(_SPECIMEN_SIZE.fullmatch(" ".join(name_words(header))))


def names_numbered(header: str) -> bool:
    """Whether a header gives the number or the code of something: ``Weld ID``, ``Test #``."""
    parts = words(header)
    if _MEASURING.fullmatch("".join(parts)):
        return False
    numbered = len(parts) > 1 and parts[-1] in ("id", "no", "nr")
    return numbered or bool(_SERIAL.search(header.replace("_", " ")))


def names_label(header: str) -> bool:
    """Whether a header is that of a row number, an identifier or a remark."""
    return names_numbered(header) or bool(_LABEL.fullmatch("".join(words(header))))


def may_group(header: str) -> bool:
    """Whether rows with one such label may belong together, unlike all second replicates."""
    return not _NO_GROUP.fullmatch("".join(words(header)))


def counts_things(header: str, cells: pd.Series) -> bool:
    """Whether a column numbers tests or specimens 1, 2, 3 and so on."""
    if not re.fullmatch(_COUNTED, " ".join(words(header))):
        return False
    numbers = set(as_numbers(cells).dropna())
    return numbers == set(range(1, len(numbers) + 1))


def names_things(header: str) -> bool:
    """Whether a header says that its cells are names, even those that look like numbers."""
    category = _CATEGORY.search(" ".join(words(header)))
    return bool(category) or names_site(header) or names_label(header)


def is_measured(quantity: Quantity | None, unit: str | None) -> bool:
    """Whether a column's header promises numbers."""
    return quantity.name not in NOMINAL if quantity else unit is not None and bool(canonical(unit))
