"""PySR as a source of formulas. It runs in a process of its own, and is never imported here."""
