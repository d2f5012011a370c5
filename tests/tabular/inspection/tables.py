"""Tables whose rows depend on each other in a known way. The last column is the target."""

import numpy as np
import polars as pl


def make_customers(customer_count=200, seed=0, month_count=6):
    """Monthly rows. Churn is constant for a customer, and only `plan` predicts it."""
    generator = np.random.default_rng(seed)
    plans = generator.integers(0, 2, customer_count)
    customers = pl.DataFrame(
        {
            "customer_id": [f"C{seed}-{index:05}" for index in range(customer_count)],
            "plan": np.array(["yearly", "monthly"])[plans],
            "age": generator.integers(18, 80, customer_count),
            "fee": generator.uniform(20, 120, customer_count).round(2),
            "income": generator.lognormal(10, 0.5, customer_count).round(1),
            "churn": generator.random(customer_count) < 0.15 + 0.5 * plans,
        }
    )
    rows = customers[np.arange(customer_count).repeat(month_count)]
    return rows.insert_column(5, pl.Series("usage", generator.normal(size=len(rows)).round(2)))


def make_daily_sales(day_count=360, first_day=0, seed=0):
    days = first_day + np.arange(day_count)
    sales = 100 + days + np.random.default_rng(seed).normal(0, 5, day_count)
    return pl.DataFrame({"day": np.datetime64("2023-01-01") + days, "sales": sales.round(1)})


def make_stores(row_count=1200, store_count=60, seed=0):
    """Independent rows, in which the store is a real feature with attributes of its own."""
    attributes, generator = np.random.default_rng(99), np.random.default_rng(seed)
    effects, areas = attributes.normal(0, 10, store_count), attributes.uniform(50, 900, store_count)
    stores, discounts = generator.integers(0, store_count, row_count), generator.random(row_count)
    return pl.DataFrame(
        {
            "store_id": [f"S{store:03}" for store in stores],
            "floor_area": areas.round()[stores],
            "format": np.array(["mall", "street", "outlet"])[stores % 3],
            "discount": discounts.round(3),
            "sales": 50 + effects[stores] + 5 * discounts + generator.normal(size=row_count),
        }
    )


def make_people(row_count=600, seed=0):
    generator = np.random.default_rng(seed)
    days = generator.integers(0, 20_000, row_count)
    premiums = 900 - days / 30 + generator.normal(0, 20, row_count)
    return pl.DataFrame({"date_of_birth": np.datetime64("1945-01-01") + days, "premium": premiums})


def make_answers(row_count=300, question_count=10, seed=0, copy_count=1, is_learnable=False):
    """Binary answers, with a random label or one that is a noisy function of them."""
    generator = np.random.default_rng(seed)
    answers = generator.integers(0, 2, (row_count, question_count))
    is_flipped = generator.random(row_count) < (0.1 if is_learnable else 0.5)
    frame = pl.DataFrame(answers, [f"q{index}" for index in range(question_count)])
    frame = frame.with_columns(label=(answers.sum(axis=1) % 2 == 1) ^ is_flipped)
    return frame[generator.permutation(np.arange(row_count).repeat(copy_count))]
