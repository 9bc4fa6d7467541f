import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def assets():
    """The folder of the makers' models. Without it these tests fail: they never skip and never download."""
    if not os.environ.get("SIMROBOT_ASSETS"):
        pytest.fail("Set SIMROBOT_ASSETS to the folder that holds lekiwi/ and so101/.", pytrace=False)
    return Path(os.environ["SIMROBOT_ASSETS"])
