"""Plots a run's metrics log."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

CURVES_FILE = "curves.png"
_PANELS = {"loss": "Training loss", "rate": "Learning rate", "accuracy": "Validation accuracy, %"}


def plot_curves(log: Path, picture: Path) -> None:
    # Keyed by step, so that steps done again after a resume replace the lost ones.
    series: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for line in log.read_text(encoding="utf-8").splitlines():
        # A run that was killed may have left half a line.
        with suppress(json.JSONDecodeError):
            row = json.loads(line)
            for metric in _PANELS.keys() & row.keys():
                series[metric, row.get("validation", "")][row["step"]] = row[metric]
    figure = Figure((12, 3.5), layout="constrained")
    panels = dict(zip(_PANELS, figure.subplots(1, len(_PANELS)), strict=True))
    for (metric, name), values in series.items():
        label = name.replace("$", r"\$")
        panels[metric].plot(
            *zip(*sorted(values.items()), strict=True), ".-" if name else "-", label=label
        )
    for metric, panel in panels.items():
        panel.set(title=_PANELS[metric], xlabel="Step")
    panels["loss"].set_yscale("log")
    if panels["accuracy"].lines:
        panels["accuracy"].legend()
    figure.savefig(picture)
