from io import BytesIO

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.font_manager import get_font_names
from PIL import Image

from symcorr.reporting.pictures import picture


def filled(colour):
    return lambda ax: ax.set_facecolor(colour)


def titled(text):
    return picture("a", "", lambda ax: ax.set_title(text), inches=(1, 1)).png


def test_panels_stand_side_by_side_at_the_stated_size():
    drawn = picture("a", "", filled("red"), filled("blue"), inches=(4, 1.5))
    image = Image.open(BytesIO(drawn.png)).convert("RGB")
    assert np.divide(image.size, image.info["dpi"]) == pytest.approx(drawn.inches, rel=1e-3)
    middles = [image.getpixel((image.width * n // 4, image.height // 2)) for n in (1, 3)]
    assert middles == [(255, 0, 0), (0, 0, 255)]


def test_the_users_style_and_figures_are_neither_used_nor_changed():
    usual, figures = titled("depth"), pyplot.get_fignums()
    with pyplot.style.context(["dark_background", {"savefig.bbox": "tight", "font.size": 20}]):
        assert titled("depth") == usual
        assert matplotlib.rcParams["font.size"] == 20
    assert pyplot.get_fignums() == figures


@pytest.mark.skipif("Noto Sans CJK JP" not in get_font_names(), reason="needs Noto Sans CJK")
def test_chinese_is_not_drawn_as_boxes():
    assert titled("温") != titled("度")


@pytest.mark.filterwarnings("error")
def test_a_script_with_no_font_gives_no_warning():
    assert titled("\N{LINEAR B SYLLABLE B008 A}")
