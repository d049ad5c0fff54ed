"""Every snippet of the manual and the README runs, page by page, from top to bottom."""

import re
import shlex
import shutil
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import symcorr
from symcorr.cli.app import main

ROOT = Path(__file__).parents[1]
BLOCKS = {
    ".rst": re.compile(r"^( *)\.\. code-block:: (\w+)\n(?:\1 +:.*\n)*((?:\1 +.*\n|\n)+)", re.M),
    ".md": re.compile(r"^( *)```(\w+)\n((?:.*\n)*?)\1```", re.M),
}


def snippets(page):
    """Each Python block, and each line that runs ``symcorr``, in order."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCKS[page.suffix].finditer(text):
        language, body = block[2], textwrap.dedent(block[3])
        line = text.count("\n", 0, block.start(3))
        if language == "python":
            yield "python", "\n" * line + body
        elif language in ("console", "sh", "bash"):
            prompt = r"\$ " if language == "console" else ""
            for command in re.findall(rf"^{prompt}symcorr (.*)", body.replace("\\\n", " "), re.M):
                yield "symcorr", command


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.rst"))] if any(snippets(page))
]


@pytest.mark.manual
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_snippets_run(page, tmp_path, monkeypatch, request, capsys):
    text = page.read_text(encoding="utf-8")
    if ".. needs: real data" in text:
        request.getfixturevalue("real_data")
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(lambda: plt.close("all"))
    namespace = {"__name__": "__main__"}
    for kind, code in snippets(page):
        if kind == "python":
            exec(compile(code, str(page), "exec"), namespace)
        else:
            status = main(shlex.split(code, comments=True))
            assert status == 0, f"symcorr {code}\n{capsys.readouterr().err}"


def test_snippets_are_found_in_both_markups(tmp_path):
    rst, markdown = tmp_path / "page.rst", tmp_path / "page.md"
    rst.write_text(
        "* An item\n\n  .. code-block:: python\n\n     a = 1\n\n     b = 2\n\n  More.\n\n"
        ".. code-block:: console\n\n   $ pip list\n   $ symcorr fit \\\n     x.csv\n",
        encoding="utf-8",
    )
    markdown.write_text("```python\na = 1\n```\n\n```sh\nsymcorr laws\n```\n", encoding="utf-8")
    found = [(kind, code.split()) for page in (rst, markdown) for kind, code in snippets(page)]
    assert found == [
        ("python", ["a", "=", "1", "b", "=", "2"]),
        ("symcorr", ["fit", "x.csv"]),
        ("python", ["a", "=", "1"]),
        ("symcorr", ["laws"]),
    ]


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs" / "api.rst").read_text(encoding="utf-8")
    assert set(symcorr.__all__) <= set(
        re.findall(r"^\.\. auto\w+:: (?:symcorr\.)?(\w+)", text, re.M)
    )
