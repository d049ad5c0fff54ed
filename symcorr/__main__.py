"""``python -m symcorr`` is the ``symcorr`` command."""

import sys

from symcorr.cli.app import main

if __name__ == "__main__":
    sys.exit(main())
