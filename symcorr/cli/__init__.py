"""The ``symcorr`` command: arguments in, text out."""
