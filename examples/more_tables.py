"""Write the invented tables that the manual's other commands read."""

from pathlib import Path

import numpy as np
import polars as pl

RAIN = """Rainfall

town;day;mm
Rome;31.01.2024;1,5
Oslo;01.02.2024;
Rome;02.02.2024;2,5
Total;;4,0
"""

rng = np.random.default_rng(0)


def checkout(n_users=12_000):
    """An A/B test in which only the discount works."""
    variant = rng.choice(["control", "10% off", "Free shipping"], n_users)
    converted = rng.random(n_users) < np.where(variant == "10% off", 0.14, 0.10)
    return pl.DataFrame({"variant": variant, "converted": converted})


def applicants(n_people, usual_age, share_of_gigs):
    kinds = ["Private", "Public", "Self-employed", "Gig"]
    shares = [0.7 - share_of_gigs, 0.2, 0.1, share_of_gigs]
    return pl.DataFrame(
        {
            "age": rng.lognormal(np.log(usual_age), 0.2, n_people).astype(int),
            "workclass": rng.choice(kinds, n_people, p=shares),
            "sex": rng.choice(["female", "male"], n_people),
        }
    )


def orders(n_orders=6000):
    """Half a year, in which prices rise from May."""
    days = np.sort(rng.integers(0, 181, n_orders))
    amount = rng.lognormal(np.where(days < 120, 3.5, 3.9), 0.5).round(2)
    return pl.DataFrame({"order_date": np.datetime64("2026-01-01") + days, "amount": amount})


def trips(n_trips=2000):
    miles, payment = rng.gamma(2, 2, n_trips).round(1), rng.choice(["card", "cash"], n_trips)
    tip = (0.5 * miles + (payment == "card") + rng.gamma(2, 0.4, n_trips)).round(2)
    return pl.DataFrame({"miles": miles, "payment": payment, "tip": tip})


Path("rain.csv").write_text(RAIN, encoding="utf-8")
checkout().write_csv("checkout.csv")
applicants(8000, usual_age=37, share_of_gigs=0).write_csv("january.csv")
applicants(6000, usual_age=44, share_of_gigs=0.12).write_csv("june.csv")
orders().write_csv("orders.csv")
for month in ("01", "02", "03"):
    trips().write_parquet(f"trips/{month}.parquet", mkdir=True)
