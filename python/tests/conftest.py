import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def trial():
    """A mail adds 4 to what new customers spend, and takes 2 from the others."""
    rng, rows = np.random.default_rng(1), 4000
    new, mailed = rng.random(rows) < 0.5, rng.random(rows) < 0.5
    spend = 20 + np.where(new, 4, -2) * mailed + rng.normal(size=rows)
    return pd.DataFrame({"New": new, "Offer": np.where(mailed, "mail", "=none"), "Spend": spend})


@pytest.fixture
def job():
    return {
        "data": {"levels": {"Offer": ["=none", "mail"]}},
        "knowledge": {"assignments": [{"variable": "Offer", "depends_on": []}]},
        "queries": [{"name": "offer", "do": "Offer", "outcome": "Spend"}],
        "policies": [
            {"name": "best", "action": "Offer", "outcome": "Spend", "utility": "numeric", "best": {"context": ["New"]}}
        ],
    }
