#!/usr/bin/env python3
"""Many bags to one pandas table, each person's blink rate, and a plot. It needs pandas, and no ROS.

python3 blink_rates.py bags/* writes blink_rates.csv and blink_rates.png here.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

SHUT, OPEN = 0.4, 0.7  # two thresholds, so that noise around one is not counted again and again
LONGEST_BLINK = 0.5  # seconds
LONGEST_STEP = 0.11  # seconds; a blink could hide in a longer one, so that is not time watched
EYES = ["eye_openness_right", "eye_openness_left"]


def read_faces(bags):
    """One row a face and frame. `run` names a broken bag, and goes on with the others."""
    with tempfile.TemporaryDirectory() as folder:
        table = f"{folder}/faces.csv"
        subprocess.run([sys.executable, "-m", "rgbd_face_landmarks.cli", "run", *bags, "--out", table])
        if not Path(table).exists():
            sys.exit(1)
        faces = pd.read_csv(table, usecols=lambda name: name in ("source", "stamp", "id", *EYES))
    return faces if "source" in faces else faces.assign(source=bags[0])


def blinks_of(face):
    openness = face.set_index("stamp")[EYES].max(axis=1).dropna()  # a wink is no blink; empty is unknown
    steps = openness.index.to_series().diff()
    decided = openness[(openness < SHUT) | (openness > OPEN)]
    change = (decided < SHUT).astype(int).diff()
    edges = change[change.abs() == 1]  # 1 as the eyes shut, -1 as they open
    blinks = ((edges == -1) & (edges.index.to_series().diff() <= LONGEST_BLINK)).sum()
    return pd.Series({"blinks": blinks, "seconds": steps[steps <= LONGEST_STEP].sum()})


def blink_rates(faces):
    rates = faces.groupby(["source", "id"])[["stamp", *EYES]].apply(blinks_of)
    return rates.assign(per_minute=60 * rates.blinks / rates.seconds)


def main(bags):
    faces = read_faces(bags).dropna(subset="id").astype({"id": int})
    if faces.empty:
        sys.exit("no face was found")
    rates = blink_rates(faces)
    rates.to_csv("blink_rates.csv")
    print(rates.round(1))
    figure = Figure(figsize=(8, 1.5 + 0.25 * len(rates)), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "blinks a minute"})
    axes.barh([f"{source}, face {number}" for source, number in rates.index], rates.per_minute.fillna(0))
    figure.savefig("blink_rates.png")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
