import sys

from abivirnet.cli import main

sys.exit(main())
