"""Write customers.csv: an invented table, saved as a German spreadsheet would save it."""

import numpy as np
import polars as pl

N_CUSTOMERS = 2000

rng = np.random.default_rng(0)
plan = rng.choice(["basic", "plus", "team"], N_CUSTOMERS, p=[0.5, 0.3, 0.2])
days = rng.integers(30, 1500, N_CUSTOMERS)
calls = rng.poisson(1.5, N_CUSTOMERS)
bill = np.select([plan == "basic", plan == "plus"], [10, 25], 60) * rng.lognormal(0, 0.3, len(plan))
risk = 0.9 * calls - days / 400 + 1.2 * (plan == "basic") - 1.3

customers = pl.DataFrame(
    {
        "customer": [f"C{number:05}" for number in range(N_CUSTOMERS)],
        "joined": np.datetime64("2026-01-01") - days,
        "plan": plan,
        "bill": np.where(rng.random(N_CUSTOMERS) < 0.05, np.nan, bill.round(2)),
        "support calls": calls,
        "left": np.where(rng.logistic(size=N_CUSTOMERS) < risk, "yes", "no"),
    },
    nan_to_null=True,
)
customers.write_csv("customers.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y")
