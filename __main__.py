"""`python -m descent_lab`."""

import sys

from descent_lab.main import main

sys.exit(main())
