"""One example's way through a network, with every number kept."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from neurograph.data.cells import convert_to_finite
from neurograph.data.examples import expand_class_indices, read_examples, read_inputs
from neurograph.engine.runner import Examples
from neurograph.errors import DataError
from neurograph.explanation import Step, Term, explain, explain_error
from neurograph.graph.roles import require_known, several
from neurograph.model import Model
from neurograph.options import real, whole
from neurograph.parameters import PerParameter
from neurograph.text import html_table, table


class Trace:
    """A snapshot of both passes over one example, as `Network.trace` takes it. Later changes leave it alone.

    Values are in standardised units. An input counts as an identity neuron whose net is its value.

    Attributes
    ----------
    net, output : dict
        net_h and o_h, for each neuron h.
    order : list
        The neurons as backpropagation visited them: each after all of its successors.
    loss : float or None
        The example's error E, if it had a target.

    Examples
    --------
    >>> trace = ng.Network([("x", "h", 2.0), ("h", "y", 3.0)], hidden_activation="relu").trace([1], [10])
    >>> trace.output["y"], trace.delta["h"], trace.loss
    (6.0, 12.0, 8.0)
    >>> print(trace)
    neuron  role    net  output   δ
    x       input     1       1  24
    h       hidden    2       2  12
    y       output    6       6   4
    E = 8
    """

    def __init__(self, model: Model, x: Any, target: Any) -> None:
        plan = self._plan = model.plan
        inputs = read_inputs(x, plan, model.graph)[0]
        if len(inputs) != 1:
            raise DataError(f"A trace follows one example, but x has {len(inputs)} rows.")
        if target is None:
            X = convert_to_finite(inputs, plan.inputs, plan.runner.dtype, "X")
            example = Examples(X, np.zeros((1, len(plan.outputs.names)), X.dtype), np.empty(0, X.dtype))
        else:
            plan.require_differentiable()
            example = read_examples(x, target, plan, model.graph)
        work, descent, loss = plan.runner.inspect(model.values, example)
        self._values, self._descent = model.members, descent[plan.parameters.slot]
        self.net, self.output, self._slope, self._delta = (
            dict(zip(plan.order, (rows.array[:, 0] + 0.0).tolist(), strict=True))
            for rows in (work.net, work.o, work.slope, work.delta)
        )
        self._column = {h: column for column, h in enumerate(plan.outputs.names)}
        self._readout = work.readout.array[:, 0].tolist()
        self._target = expand_class_indices(example.Y, len(self._column))[0].tolist()
        self.loss: float | None = None if target is None else loss
        self.order: list[Hashable] = plan.order[::-1]

    @property
    def delta(self) -> dict[Hashable, float]:
        """δ_h = −∂E/∂net_h, for each neuron h."""
        self._require_target()
        return self._delta

    def updates(self, learning_rate: float) -> PerParameter:
        """The delta rule's changes, Δw_kh = η·δ_h·o_k and Δb_h = η·δ_h; they are not applied.

        A frozen value has 0, and each member of a tie has the sum over all of them. Bounds are not considered.

        Examples
        --------
        >>> ng.Network([("x", "y", 1.0)]).trace([2], [5]).updates(0.5).weight["x", "y"]
        3.0
        """
        self._require_target()
        parameters, changes = self._plan.parameters, np.zeros_like(self._descent)
        vector = real("learning_rate", learning_rate) * parameters.total(self._descent)
        changes[parameters.learns] = vector[parameters.owner]
        return PerParameter(self._plan, changes, vector)

    def explain(self, h: Hashable, digits: int = 4, *, learning_rate: float | None = None) -> str:
        """The sums over K(h) and L(h), worked out with this example's numbers to `digits` significant digits.

        The updates are multiples of η, unless `learning_rate` gives its value.

        Examples
        --------
        >>> net = ng.Network([("a", "h", 0.5), ("b", "h", -1.0), ("h", "y", 2.0)])
        >>> print(net.trace([1, 0.25], [1]).explain("h"))
        Neuron h: hidden, tanh
          K = {a, b}
          L = {y}
        <BLANKLINE>
        Forward
          net_h = b_h + Σ_{k∈K} w_{k→h}·o_k
                = 0 + 0.5·1 + (−1)·0.25
                = 0.25
          o_h = tanh(net_h) = tanh(0.25) = 0.2449
        <BLANKLINE>
        Backward
          do_h/dnet_h = 1 − o_h² = 0.94
          δ_h = (do_h/dnet_h)·Σ_{l∈L} w_{h→l}·δ_l
              = 0.94·(2·0.5102)
              = 0.9591
        <BLANKLINE>
        Update
          Δw_{a→h} = η·δ_h·o_a = η·0.9591·1 = η·0.9591
          Δw_{b→h} = η·δ_h·o_b = η·0.9591·0.25 = η·0.2398
          Δb_h = η·δ_h = η·0.9591
        >>> net.trace([1, 0.25], [1]).explain("h", digits=3, learning_rate=0.5).splitlines()[-1]
        '  Δb_h = η·δ_h = 0.5·0.959 = 0.48'
        """
        plan = self._plan
        require_known(plan.number, several([h]))
        i, column = plan.number[h], self._column.get(h)

        def term(neuron: int, edge: int, values: dict[Hashable, float]) -> Term:
            name = plan.order[neuron]
            return Term(name, self._values.item(edge), values[name], *self._constraints(edge))

        K, L = np.flatnonzero(plan.target == i).tolist(), np.flatnonzero(plan.source == i).tolist()
        bias = len(plan.source) + i
        step = Step(
            name=h,
            role=self._role(h),
            activation=plan.activations[i],
            temperature=plan.temperatures[i],
            loss=None if self.loss is None else plan.loss,
            bias=self._values.item(bias),
            bias_constraints=self._constraints(bias),
            K=[term(plan.source[edge], edge, self.output) for edge in K],
            L=[term(plan.target[edge], edge, self._delta) for edge in L],
            net=self.net[h],
            output=self.output[h],
            slope=self._slope[h],
            delta=self._delta[h],
            column=column,
            readout=self._readout,
            target=self._target,
        )
        rate = None if learning_rate is None else real("learning_rate", learning_rate)
        return explain(step, whole("digits", digits), rate)

    def _explain_error(self, digits: int) -> tuple[list[str], list[str]]:
        outputs = list(zip(self._column, self._readout, self._target, strict=True))
        return explain_error(outputs, self._plan.loss, bool(self._plan.wiring.softmax), self.loss or 0.0, digits)

    def _parameters(self, learning_rate: float | None = None) -> PerParameter:
        """The weights and biases as they were; or as one step at `learning_rate` leaves them, within their bounds."""
        parameters, values = self._plan.parameters, self._values.copy()
        if learning_rate is not None:
            stepped = values[parameters.free] + self.updates(learning_rate).vector
            values[parameters.learns] = stepped.clip(*parameters.bounds)[parameters.owner]
        return PerParameter(self._plan, values, values[parameters.free])

    def _activations(self) -> dict[Hashable, tuple[str, float]]:
        """Each neuron's, with its temperature."""
        plan = self._plan
        return dict(zip(plan.order, zip(plan.activations, plan.temperatures, strict=True), strict=True))

    def _constraints(self, member: int) -> tuple[bool, bool]:
        """Whether a weight or bias is frozen, and whether it is tied."""
        parameters = self._plan.parameters
        slot, limits = parameters.slot[member], parameters.limits
        return not parameters.learns[member], slot in limits.follower or slot in limits.leader

    def _role(self, h: Hashable) -> str:
        return (
            "input" if self._plan.number[h] < self._plan.wiring.inputs else "output" if h in self._column else "hidden"
        )

    def _require_target(self) -> None:
        if self.loss is None:
            raise DataError("This trace has no target, so it has no error to pass back. Call net.trace(x, target).")

    def _tabulated(self, as_table: Callable[..., str], footer: str) -> str:
        columns = {"net": self.net, "output": self.output} | ({} if self.loss is None else {"δ": self._delta})
        text = as_table(
            ["neuron", "role", *columns],
            self._plan.order,
            lambda h: [h, self._role(h), *(f"{values[h]:.4g}" for values in columns.values())],
            text_columns=2,
        )
        return text if self.loss is None else text + footer.format(f"E = {self.loss:.4g}")

    def __repr__(self) -> str:
        return self._tabulated(table, "\n{}")

    def _repr_html_(self) -> str:
        return self._tabulated(html_table, "<p>{}</p>")
