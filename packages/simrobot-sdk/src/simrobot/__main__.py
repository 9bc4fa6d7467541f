import sys

from simrobot._cli.main import main

sys.exit(main())
