"""``python -m symcorr`` is the ``symcorr`` command."""

import sys

from symcorr.cli.app import main

sys.exit(main())
