"""These tests run few steps, so nearly all of their time is XLA's compiling."""

import pytest


@pytest.fixture(scope="session", autouse=True)
def _quick_compiling():
    """XLA reads its flags at its first use, here and in each command that a test starts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true")
        yield
