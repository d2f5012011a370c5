"""The table that `glassnet train` learns when it is given none."""

from pathlib import Path

PATH = Path(__file__).with_name("penguins.csv")
TARGET = "species"
CREDIT = (
    "The penguins were measured by Gorman, Williams and Fraser at Palmer Station, "
    "and published by Horst, Hill and Gorman (CC0)."
)
