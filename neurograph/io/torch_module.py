"""The module that `to_torch` makes. Importing this file imports torch."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from neurograph.errors import DataError, TopologyError
from neurograph.graph.plan import Plan
from neurograph.io.levels import decompose, flow, units_of
from neurograph.model import Model

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "identity": lambda x: x,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "leaky_relu": functional.leaky_relu,
    "elu": functional.elu,
    "gelu": lambda x: x * torch.special.ndtr(x),  # functional.gelu overflows above half the largest float32
    "silu": functional.silu,
    "softplus": lambda x: functional.softplus(x, threshold=40),  # the usual 20 is 2e-9 off
    "softsign": functional.softsign,
    "sin": torch.sin,
    "gaussian": lambda x: torch.exp(-x * x),
    "abs": torch.abs,
    "step": lambda x: torch.sign(x).relu(),
}


class StateDictError(TopologyError, RuntimeError):
    """A `state_dict` belongs to another topology. PyTorch reports its own mismatches as RuntimeError."""


class GraphModule(nn.Module):
    """A Network's function. `trainable` is in the order of `Network.parameter_names`, and all else is in buffers."""

    _levels_with_gaps: frozenset[int] = frozenset()  # also the value for a module that release 0.2.0 pickled

    def __init__(self, model: Model, dtype: np.dtype, logits: bool) -> None:
        super().__init__()
        plan, network = model.plan, decompose(model)
        levels, parameters = network.levels, plan.parameters
        self.in_features, self.out_features = len(plan.inputs.names), len(plan.outputs.names)
        self._softmax, self._routes = network.softmax and not logits, network.routes
        self._levels = [
            (level.activation, level.weights.shape, bool((level.temperatures != 1).any())) for level in levels
        ]
        self._levels_with_gaps = frozenset(index for index, level in enumerate(levels) if level.has_gaps)

        # Each weight and bias is picked from the trainable values followed by the fixed ones.
        fixed = np.append(~parameters.learns, True)
        place = len(parameters.free) + fixed.cumsum() - 1
        place[~fixed] = parameters.owner
        self.trainable = nn.Parameter(torch.from_numpy(network.values[parameters.free].astype(dtype)))
        self.register_buffer("fixed", torch.from_numpy(network.values[fixed].astype(dtype)))
        self._sizes: dict[str, list[int]] = {}
        self._pack("weights", [place[level.weights] for level in levels], np.int64)
        self._pack("biases", [place[level.biases] for level in levels], np.int64)
        self._pack("sources", [[] if level.sources is None else level.sources for level in levels], np.int64)
        self._pack("rows", [[] if route.whole else route.rows for route in network.routes], np.int64)
        self._pack("columns", [network.columns], np.int64)
        self._pack("temperatures", [level.temperatures for level in levels], dtype)
        for name, columns in ("input_units", plan.inputs), ("output_units", plan.outputs):
            units = torch.from_numpy(np.array(units_of(columns, dtype))) if columns.scaled else None
            self._register_optional_buffer(name, units)
        self._exact_bounds = np.array(parameters.bounds)  # the buffer's may be rounded outward
        bounds = torch.tensor(self._exact_bounds, dtype=self.trainable.dtype)
        self._register_optional_buffer("bounds", bounds if bounds.isfinite().any() else None)
        self._topology_digest = _compute_topology_digest(plan, place)
        self.register_buffer("topology_digest", torch.tensor(self._topology_digest))
        self.register_load_state_dict_pre_hook(_check_state_dict)

    def _register_optional_buffer(self, name: str, tensor: Tensor | None) -> None:
        if tensor is None:
            setattr(self, name, None)  # torch.export miscounts the buffers that follow one registered as None
        else:
            self.register_buffer(name, tensor)

    def _pack(self, name: str, arrays: list[Any], dtype: Any) -> None:
        """One buffer for all the levels, so that a deep network does not have thousands."""
        flat = [np.asarray(array, dtype).ravel() for array in arrays]
        self._sizes[name] = list(map(len, flat))
        self.register_buffer(name, torch.from_numpy(np.concatenate(flat)), persistent=False)

    def _unpack(self, name: str, values: Tensor | None = None) -> tuple[Tensor, ...]:
        packed = getattr(self, name)
        return (packed if values is None else values.index_select(0, packed)).split(self._sizes[name])

    def _within_bounds(self) -> Tensor:
        """Return `trainable` clamped to its bounds, with a derivative of 1. That of `clamp` is ½ on a bound."""
        if self.bounds is None:
            return self.trainable
        values = self.trainable.detach()
        return values.clamp(self.bounds[0], self.bounds[1]) + (self.trainable - values)

    def vector(self) -> np.ndarray:
        """The trainable values, to assign to `Network.parameters`."""
        return self._within_bounds().detach().cpu().double().numpy().clip(*self._exact_bounds)

    def forward(self, X: Tensor) -> Tensor:
        if X.ndim == 0 or X.shape[-1] != self.in_features:
            raise DataError(f"X must have the shape (..., {self.in_features}), not {tuple(X.shape)}.")
        if self.training and self.bounds is not None and not torch.compiler.is_exporting():
            # Project each step onto the bounds, as `fit` does. An exported graph cannot modify its parameters.
            self.trainable.data.copy_(self._within_bounds().detach())
        x = X.reshape(-1, self.in_features)
        if self.input_units is not None:
            scale, shift, residue = self.input_units.unbind()
            x = (x - shift - residue) / scale  # before rounding, which could lose a small spread around a large mean
        y = self._outputs(x.to(self.trainable.dtype).T.contiguous()).index_select(0, self.columns).T.contiguous()
        if self._softmax:
            y = y.softmax(dim=1)
        if self.output_units is not None:
            scale, shift, residue = self.output_units.unbind()
            y = y * scale + residue + shift
        return y.reshape(*X.shape[:-1], self.out_features)

    def _outputs(self, inputs: Tensor) -> Tensor:
        values = torch.cat([self._within_bounds(), self.fixed])
        weights, biases = self._unpack("weights", values), self._unpack("biases", values)
        sources, rows, temperatures = map(self._unpack, ("sources", "rows", "temperatures"))

        def part(i: int, own: Tensor) -> list[Tensor]:
            sent = own if self._routes[i].whole else own.index_select(0, rows[i])
            sizes = list(self._routes[i].shares.values())
            return list(sent.split(sizes)) if len(sizes) > 1 else [sent]

        def compute(i: int, read: Tensor) -> Tensor:
            activation, (neurons, width), tempered = self._levels[i]
            has_gaps = i in self._levels_with_gaps
            if self._sizes["sources"][i]:
                padded_rows = functional.pad(read, (0, 0, 0, 1)) if has_gaps else read
                terms = padded_rows.index_select(0, sources[i]) * weights[i][:, None]
                net = terms.view(neurons, width, read.shape[1]).sum(dim=1) + biases[i][:, None]
            elif has_gaps:
                net = _multiply_skipping_zeros(weights[i].view(neurons, width), read) + biases[i][:, None]
            else:
                net = torch.addmm(biases[i][:, None], weights[i].view(neurons, width), read)
            return ACTIVATIONS[activation](net / temperatures[i][:, None] if tempered else net)

        return flow(self._routes, inputs, part, torch.cat, compute)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, levels={len(self._levels)}"


def _multiply_skipping_zeros(weights: Tensor, rows: Tensor) -> Tensor:
    """Return `weights @ rows`, in which a weight of 0 contributes 0 even if its input is infinite or NaN.

    It does not branch on the values, because `torch.export` and `torch.func.vmap` cannot.
    """
    is_finite = rows.isfinite()
    weight_signs = weights.detach().sign()
    infinity_signs = rows.detach().sign().where(rows.isinf(), 0)
    non_finite_counts = weight_signs.abs() @ (~is_finite).to(rows.dtype)
    sign_sums = weight_signs @ infinity_signs
    # The sum is an infinity if all its non-finite terms are that infinity, and otherwise NaN.
    non_finite_sums = sign_sums.where(sign_sums.abs() == non_finite_counts, 0) * torch.inf
    return (weights @ rows.where(is_finite, 0)).where(non_finite_counts == 0, non_finite_sums)


def _compute_topology_digest(plan: Plan, value_indices: np.ndarray) -> list[int]:
    """Return a hash of what gives the tensors of a `state_dict` their meaning. Names and precision do not count."""
    arrays: list[Any] = [
        plan.source,
        plan.target,
        value_indices,
        [len(plan.inputs.names), len(plan.parameters.free)],
        [plan.number[h] for h in plan.outputs.names],
        np.array(plan.temperatures, np.float64).view(np.int64),
    ]
    digest = hashlib.sha256(repr((list(map(str, plan.activations)), list(map(len, arrays)))).encode())
    for array in arrays:
        digest.update(np.asarray(array, "<i8").tobytes())
    return list(digest.digest()[:16])


def _check_state_dict(module: GraphModule, state_dict: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Raise before any tensor is copied if `state_dict` has another digest. Release 0.2.0 saved none."""
    digest = state_dict.setdefault(f"{prefix}topology_digest", torch.tensor(module._topology_digest))
    if digest.tolist() != module._topology_digest:
        raise StateDictError(
            f"state_dict[{prefix + 'trainable'!r}] belongs to a network with other edges, activations, temperatures, "
            "ties or frozen values. Load it into ng.to_torch(net) of the network that it was saved from."
        )
