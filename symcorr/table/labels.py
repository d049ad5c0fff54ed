"""Headers that mark a column as a site, a label or a category, and not as a measurement."""

import re

from symcorr.corrosion.names import words

_NUMBER = "(?:id|no|nr|num|number|name|code|tag|label|ref|编号|名称)"
_SITE = re.compile(
    "(?:test|exposure|sampling|inspection|monitoring|data|literature)?"
    "(?:site|station|location|place|city|town|line|pipeline|pipe|segment|asset|well|field|plant"
    "|vessel|ship|tank|bridge|structure|dig|excavation|reference|ref|study|source|paper|author"
    "|publication|citation|doi|lab|laboratory|coupon|specimen|sample|panel|cml|tml|point|heat"
    f"|batch|试验站|站点|地点|文献)s?{_NUMBER}?"
)
_LABEL = re.compile(
    rf"{_NUMBER}|index|idx|row|sno|serial|obs|record|run|rep|replicate|unnamed\d*"
    "|comments?|notes?|remarks?|description|序号|备注|"
)
_CATEGORY = re.compile(
    r"(?:^| )(?:grade|steel|alloy|material|metal|type|class|category|group|coating|uns)$|牌号|类型"
)


def names_site(header: str) -> bool:
    """Whether a header is that of a site, an asset, a specimen or a study."""
    return bool(_SITE.fullmatch("".join(words(header))))


def names_label(header: str) -> bool:
    """Whether a header is that of a row number, an identifier or a remark."""
    parts = words(header)
    numbered = len(parts) > 1 and parts[-1] in ("id", "no", "nr")
    return numbered or bool(_LABEL.fullmatch("".join(parts)))


def names_category(header: str) -> bool:
    """Whether a header says that its cells are names, even those that look like numbers."""
    return bool(_CATEGORY.search(" ".join(words(header))))
