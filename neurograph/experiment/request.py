"""The checks of `compare`'s arguments that need no data."""

import inspect
import numbers
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import networkx as nx

from neurograph.errors import OptionError, listing
from neurograph.network import Network
from neurograph.options import whole

NETWORK_OPTIONS = ("hidden_activation", "output_activation", "loss", "dtype")
NOT_FIT_OPTIONS = ("self", "X", "y", "sample_weight", "missing", "validation", "progress")
OUR_WORD_FOR = {"seed": "seeds", "random_state": "seeds", "n_jobs": "workers", "scoring": "metric", "test_size": "test"}
MOST_SEEDS = 1_000_000


def check_seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, numbers.Integral):
        if whole("seeds", seeds) > MOST_SEEDS:
            raise OptionError(f"seeds={seeds} is a count, and the limit is {MOST_SEEDS:,}. For one seed, pass a list.")
        return list(range(seeds))
    given = list(islice(seeds, MOST_SEEDS + 1)) if isinstance(seeds, Iterable) else []
    if len(given) > MOST_SEEDS:
        raise OptionError(f"seeds lists more than the limit of {MOST_SEEDS:,}.")
    listed = [whole("Each seed", seed, least=0) for seed in given]
    if not listed or len(set(listed)) < len(listed):
        raise OptionError(f"seeds must be a count or a list of different whole numbers, not {seeds!r:.80}.")
    return listed


def check_wirings(wirings: Any) -> None:
    if not isinstance(wirings, Mapping) or isinstance(wirings, nx.Graph) or not wirings:
        raise OptionError(f"wirings must be a dict from names to DiGraphs or functions, not {wirings!r:.80}.")
    if len(set(map(str, wirings))) < len(wirings):
        raise OptionError(f"The wirings' names must differ as text, but they are {listing(wirings)}.")


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for `Network`, and those for `fit`."""
    for_fit = [key for key in inspect.signature(Network.fit).parameters if key not in NOT_FIT_OPTIONS]
    if unknown := [key for key in options if key not in (*NETWORK_OPTIONS, *for_fit)]:
        instead = " ".join(f"For {key}, use {OUR_WORD_FOR[key]}=." for key in unknown if key in OUR_WORD_FOR)
        advice = instead or f"It passes on {', '.join([*NETWORK_OPTIONS, *for_fit])}."
        raise OptionError(f"compare has no option {listing(unknown)}. {advice}")
    settings = {key: options[key] for key in NETWORK_OPTIONS if key in options}
    return settings, {key: value for key, value in options.items() if key not in settings}
