import numpy as np
import pandas as pd
import pytest

from symcorr import DataError
from symcorr.models.network.backend import load_keras, require_keras


@pytest.fixture(scope="session")
def keras():
    try:
        require_keras()
    except DataError as error:
        pytest.skip(str(error))
    return load_keras()


@pytest.fixture(scope="session")
def digs():
    """Simulated pits with a hump in water content. Five inputs, so tests share a compiled model."""

    def simulate(rows, seed=0):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(
            {
                "t": random.uniform(5, 50, rows),
                "pH": random.uniform(4, 9, rows),
                "wc": random.uniform(10, 50, rows),
                "cc": random.lognormal(3, 1, rows),
                "coating": random.choice(["bare", "tar", "epoxy"], rows),
            }
        )
        coating = table["coating"].map({"bare": 1.0, "tar": 0.7, "epoxy": 0.4})
        soil = np.exp(-0.25 * table["pH"] - ((table["wc"] - 30) / 15) ** 2) * table["cc"] ** 0.2
        return table.assign(
            dmax=table["t"] ** 0.6 * soil * coating * random.lognormal(0, 0.1, rows)
        )

    return simulate
