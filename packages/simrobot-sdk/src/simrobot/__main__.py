import sys

from simrobot.cli import main

sys.exit(main())
