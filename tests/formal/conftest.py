from pathlib import Path

import pytest

from proofs_checks.formal.coq import Coq


@pytest.fixture(scope="session")
def coq():
    """`coq.run(script)` gives what Coq prints, or raises Rejected. Mark its tests `coq`."""
    return Coq(Path(__file__).parents[2] / "build" / "coq")
