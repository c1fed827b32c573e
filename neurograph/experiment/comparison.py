"""What `compare` returns: the records of a study, and their ranking as data, text and a plot."""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

import os
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from neurograph.errors import OptionError, listing
from neurograph.experiment.intervals import ScoreTable
from neurograph.experiment.results_file import read_results
from neurograph.experiment.trial import Record
from neurograph.options import flag, real
from neurograph.text import count, escape_control_characters, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Comparison:
    """The outcome of `compare`.

    Attributes
    ----------
    records : list of dict
        One for each wiring and seed: `name`, `seed`; the `parameters`, `edges` and `depth` of the part that the outputs
        hear; `score` and `loss` on the held-out rows; `epochs`, `seconds` and `diverged`. A diverged run scores NaN.
    metric : str
        What the score is.
    test : float
        The fraction of the rows that each run was scored on.
    test_row_count : int or None
        The number of those rows, or None for a study saved by release 0.2.0.

    Examples
    --------
    >>> X = np.linspace(0, 1, 40)
    >>> study = ng.compare({"line": ng.topology.layered([1, 1])}, X, 3 * X, seeds=2, workers=1)
    >>> study.metric, [(run["seed"], run["parameters"], round(run["score"], 2)) for run in study.records]
    ('R²', [(0, 2, 1.0), (1, 2, 1.0)])
    """

    records: list[Record]
    metric: str
    test: float
    test_row_count: int | None = None

    @classmethod
    def load(cls, path: str | os.PathLike) -> Comparison:
        """Read the study in a results file, without training.

        The study may be interrupted or, except on Windows, still running. The file is not modified, and no code in
        it is run.

        Parameters
        ----------
        path : str or path-like
            A file written by `compare(..., results=path)`.

        Returns
        -------
        Comparison
            The finished runs, ordered by topology and then by seed.

        Raises
        ------
        FormatError
            If `path` is not a results file, has a corrupt line, or has no finished run.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> X = np.linspace(0, 1, 40)
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "study.jsonl")
        ...     study = ng.compare({"line": ng.topology.layered([1, 1])}, X, 3 * X, seeds=2, workers=1, results=path)
        ...     ng.Comparison.load(path) == study
        True
        """
        header, records = read_results(path)
        return cls(records, header.metric, header.test, header.test_row_count)

    def statistics(
        self, baseline: Hashable = None, *, confidence: float = 0.95, corrected: bool = True
    ) -> list[Record]:
        """Rank the topologies by their fraction of diverged runs, and then by mean score.

        In means and differences, a diverged run counts as a score no better than the worst in the study.

        Parameters
        ----------
        baseline : name, optional
            The topology that differences are taken from. By default the first in the ranking.
        confidence : float
            The probability that the intervals of all the differences hold together; likewise those of all the means.
        corrected : bool
            Whether to correct for the number of comparisons (Bonferroni, over all pairs of topologies) and for the
            overlap of the splits (Nadeau and Bengio). False gives Student's interval for each value on its own,
            which is valid only for these rows and for one comparison chosen in advance.

        Returns
        -------
        list of dict
            For each topology: `name`, `runs`, `diverged`, `baseline`; the mean `parameters`, `depth` and `seconds`;
            the `mean` score, with its interval from `low` to `high`; the mean `difference` from `baseline`, paired by
            seed, with `difference_low` and `difference_high`; and `significant`, True if that interval excludes 0.
            An interval is NaN if the variance cannot be estimated, as with one run.
        """
        confidence = real("confidence", confidence, zero=False, below=1)
        scores = self._build_score_table(confidence, flag("corrected", corrected))
        ranking = scores.rank_topologies()
        if baseline is None:
            baseline = ranking[0]
        if baseline not in ranking:
            raise OptionError(f"baseline must be one of {listing(scores.runs)}, not {baseline!r}.")
        rows = []
        for name in ranking:
            runs = scores.runs[name]
            mean = scores.estimate_mean(name)
            difference = scores.estimate_difference(name, baseline)
            rows.append(
                {
                    "name": name,
                    "runs": len(runs),
                    "diverged": sum(run["diverged"] for run in runs),
                    "baseline": baseline,
                    **{key: float(np.mean([run[key] for run in runs])) for key in ("parameters", "depth", "seconds")},
                    "mean": mean.value,
                    "low": mean.low,
                    "high": mean.high,
                    "difference": difference.value,
                    "difference_low": difference.low,
                    "difference_high": difference.high,
                    "significant": difference.low > 0 or difference.high < 0,
                }
            )
        return rows

    def summary(self, baseline: Hashable = None, *, confidence: float = 0.95, corrected: bool = True) -> str:
        """Format `statistics` as a table, in which a star marks a difference whose interval excludes 0.

        Parameters
        ----------
        baseline, confidence, corrected
            As in `statistics`.
        """
        rows = self.statistics(baseline, confidence=confidence, corrected=corrected)
        baseline = rows[0]["baseline"]
        interval = f"{100 * confidence:g}% interval"

        def format_cells(row: Record) -> list[Any]:
            size = [f"{round(row[key], 1):,.10g}" for key in ("parameters", "depth")]
            own = [row["name"], *size, f"{row['seconds']:.2f}", _number(row["mean"]), _span(row["low"], row["high"])]
            if row["name"] == baseline:
                return [*own, "", "", ""]
            span = _span(row["difference_low"], row["difference_high"], "+")
            return [*own, _number(row["difference"], "+"), span, "*" if row["significant"] else ""]

        header = ["wiring", "parameters", "depth", "seconds", self.metric, interval, f"− {baseline}", interval, ""]
        notes = map(escape_control_characters, self._format_notes(rows, corrected))
        return "\n".join([table(header, rows, format_cells, text_columns=1), "", *notes])

    def plot(
        self, baseline: Hashable = None, *, ax: Axes | None = None, confidence: float = 0.95, corrected: bool = True
    ) -> Axes:
        """Draw the runs' scores with each topology's mean and interval; given a `baseline`, the paired differences.

        Parameters
        ----------
        baseline, confidence, corrected
            As in `statistics`.
        ax : matplotlib Axes, optional
            By default those of a new figure.
        """
        from neurograph.experiment.chart import draw_comparison  # Matplotlib is slow to import

        rows = self.statistics(baseline, confidence=confidence, corrected=corrected)
        return draw_comparison(self._build_score_table(confidence, corrected), rows, baseline is not None, ax)

    def _build_score_table(self, confidence: float = 0.95, corrected: bool = True) -> ScoreTable:
        return ScoreTable(self.records, self.metric, self.test, self.test_row_count, confidence, corrected)

    def _format_notes(self, rows: list[Record], corrected: bool) -> list[str]:
        min_run_count = min(row["runs"] for row in rows)
        max_run_count = max(row["runs"] for row in rows)
        seeds = count(max_run_count, "seed")
        if min_run_count < max_run_count:
            seeds = f"{min_run_count:,} to {seeds}"
        notes = [f"Held-out means over {seeds}; differences are paired by seed."]
        if corrected:
            notes.append("Intervals are simultaneous, and corrected for overlapping splits.")
        else:
            notes.append("Intervals are not corrected for multiple comparisons or overlapping splits.")
        failure_score = self._build_score_table().failure_score
        penalty = "" if np.isnan(failure_score) else f", each counted as {_number(failure_score)}"
        return notes + [f"{row['name']}: {row['diverged']} diverged{penalty}." for row in rows if row["diverged"]]

    def __repr__(self) -> str:
        return self.summary()


def _number(value: float, sign: str = "") -> str:
    return "–" if np.isnan(value) else format(value, sign + (".4f" if abs(value) < 1e4 else ".3e"))


def _span(low: float, high: float, sign: str = "") -> str:
    """Format an interval, with enough decimals that its ends differ."""
    if np.isnan(low):
        return "–"
    if low < high and round(low, 4) == round(high, 4):
        decimal_count = 1 - int(np.floor(np.log10(high - low)))
        return f"{low:{sign}.{decimal_count}f} to {high:{sign}.{decimal_count}f}"
    return f"{_number(low, sign)} to {_number(high, sign)}"
