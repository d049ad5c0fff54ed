import io

import pytest
from rich.console import Console

from symcorr.progress import progress_bar


@pytest.mark.parametrize(
    ("progress", "terminal", "shown"),
    [("auto", True, True), ("auto", False, False), (True, False, True), (False, True, False)],
)
def test_nested_bars_show_where_they_are_wanted(monkeypatch, progress, terminal, shown):
    screen = io.StringIO()
    console = Console(file=screen, force_terminal=terminal, _environ={"TERM": "xterm"})
    monkeypatch.setattr("symcorr.progress._console", lambda: console)
    with progress_bar("[bold] outer", 3, progress) as advance:
        with progress_bar("inner", 1, progress):
            advance()
        advance(2)
    assert ("[bold] outer" in screen.getvalue()) == ("3/3" in screen.getvalue()) == shown
