"""The picture of a comparison."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from neurograph.experiment.intervals import ScoreTable
from neurograph.experiment.trial import Record
from neurograph.plot import lettering
from neurograph.text import escape_control_characters


def draw_comparison(table: ScoreTable, rows: list[Record], is_paired: bool, ax: Axes | None) -> Axes:
    """Draw a row for each topology, the best at the top: a marker for each run, over the mean and its interval."""
    if ax is None:
        ax = plt.subplots(figsize=(7, 1.3 + 0.6 * len(rows)), layout="constrained")[1]
    baseline = rows[0]["baseline"]
    text_color = plt.rcParams["text.color"]
    keys = ("difference", "difference_low", "difference_high") if is_paired else ("mean", "low", "high")
    for row_index, row in enumerate(rows):
        scores = table.scores[row["name"]]
        offsets = table.scores[baseline] if is_paired else dict.fromkeys(scores, 0.0)
        runs = [run for run in table.runs[row["name"]] if run["seed"] in offsets]
        x = np.array([scores[run["seed"]] - offsets[run["seed"]] for run in runs])
        y = row_index - np.linspace(0.14, 0.32, len(runs))  # staggered, since accuracies often coincide
        diverged = np.array([run["diverged"] for run in runs], bool)
        ax.plot(x[~diverged], y[~diverged], "o", color="C0", alpha=0.6, ms=4, mew=0)
        if diverged.any():
            ax.plot(x[diverged], y[diverged], "x", color="C3", ms=4)
        mean, low, high = (row[key] for key in keys)
        ax.errorbar(mean, row_index, xerr=[[mean - low], [high - mean]], fmt="D", color=text_color, ms=5, capsize=3)
    if is_paired:
        ax.axvline(0, color=text_color, linewidth=0.8, alpha=0.5)
    ax.set_yticks(range(len(rows)), [_format_row_label(row) for row in rows], **lettering.PLAIN)
    ax.set_ylim(len(rows) - 0.6, -0.6)
    ax.set_xlabel(_format_axis_label(table, rows, is_paired), **lettering.PLAIN)
    ax.grid(axis="x", alpha=0.25)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def _format_name(name: object) -> str:
    return lettering.name(escape_control_characters(name))


def _format_row_label(row: Record) -> str:
    diverged = f", {row['diverged']} diverged" if row["diverged"] else ""
    return f"{_format_name(row['name'])}\n{row['parameters']:,.0f} parameters{diverged}"


def _format_axis_label(table: ScoreTable, rows: list[Record], is_paired: bool) -> str:
    subtrahend = f", minus that of {_format_name(rows[0]['baseline'])}" if is_paired else ""
    interval_kind = "simultaneous" if table.corrected else "uncorrected"
    lines = [
        f"held-out {_format_name(table.metric)}{subtrahend}",
        f"each run, and the mean with its {interval_kind} {100 * table.confidence:g}% interval",
    ]
    if any(row["diverged"] for row in rows) and not np.isnan(table.failure_score):
        lines.append(f"× is a diverged run, counted as {lettering.number(table.failure_score)}")
    return "\n".join(lines)
