import pytest

from plainfit._distance import routes


@pytest.fixture(autouse=True)
def screened(monkeypatch):
    """Screen even the small tables that brute force can check quickly."""
    monkeypatch.setattr(routes, "_FEW_CELLS", 0)
