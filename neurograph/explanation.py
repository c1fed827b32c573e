"""Write out one neuron's part in backpropagation, as a textbook would."""

import textwrap
from collections.abc import Hashable
from typing import NamedTuple

from neurograph.text import escape_control_characters

SLOPES = {"sigmoid": "{o}·(1 − {o})", "tanh": "1 − {o}²"}  # those that textbooks give in terms of the output
LINE = 100
# For each loss: the factor before the sum over the outputs, and one output's term.
ERRORS = {
    "squared": ("½·", "({t} − {o})²"),
    "huber": ("", "huber({t} − {o})"),
    "cross_entropy": ("−", "({t}·ln {o} + (1 − {t})·ln(1 − {o}))"),
    "softmax cross_entropy": ("−", "{t}·ln {o}"),
}


class Term(NamedTuple):
    """One member of K with its o, or of L with its δ."""

    name: Hashable
    weight: float
    value: float
    frozen: bool
    tied: bool


class Step(NamedTuple):
    name: Hashable
    role: str
    activation: str
    temperature: float
    loss: str | None  # None without a target
    bias: float
    bias_constraints: tuple[bool, bool]  # frozen, tied
    K: list[Term]
    L: list[Term]
    net: float
    output: float
    slope: float
    delta: float
    column: int | None  # of an output, in `readout` and `target`
    readout: list[float]
    target: list[float]


def explain(step: Step, digits: int, learning_rate: float | None) -> str:
    step = step._replace(
        name=escape_control_characters(step.name),
        activation=escape_control_characters(step.activation),
        K=[term._replace(name=escape_control_characters(term.name)) for term in step.K],
        L=[term._replace(name=escape_control_characters(term.name)) for term in step.L],
    )
    return _Writer(step, digits, learning_rate).text()


def explain_error(
    outputs: list[tuple[Hashable, float, float]], loss: str, softmax: bool, error: float, digits: int
) -> tuple[list[str], list[str]]:
    """A line for each of `outputs`, given as (name, readout, target); and E in symbols, in numbers and summed."""
    letter = "p" if softmax else "o"
    factor, term = ERRORS.get(f"softmax {loss}" if softmax else loss, ERRORS[loss])
    terms = " + ".join(term.format(t=numeral(t, digits), o=_factor(o, digits)) for _, o, t in outputs)
    given = [
        f"{symbol(letter, h)} = {numeral(o, digits)},  {symbol('t', h)} = {numeral(t, digits)}" for h, o, t in outputs
    ]
    return given, [
        f"E = {factor}Σ_{{j∈outputs}} {term.format(t='t_j', o=f'{letter}_j')}",
        f"= {factor}({terms})" if factor and len(outputs) > 1 else f"= {factor}{terms}",
        f"= {numeral(error, digits)}",
    ]


def numeral(value: float, digits: int) -> str:
    return f"{value + 0.0:.{digits}g}".replace("-", "−")


def _factor(value: float, digits: int) -> str:
    return f"({numeral(value, digits)})" if value < 0 else numeral(value, digits)


def symbol(letter: str, name: Hashable) -> str:
    return f"{letter}_{name}" if str(name).isalnum() else f"{letter}_{{{name}}}"


def _equation(left: str, *sides: str) -> list[str]:
    """Each side on a line of its own, with long sums broken before a plus."""
    lines: list[str] = []
    for side in sides:
        start = f"{' ' * len(left) if lines else left} = "
        unbreakable = side.replace(" ", "\N{NBSP}").replace("\N{NBSP}+", " +")
        wrapped = textwrap.wrap(
            unbreakable,
            LINE,
            initial_indent=start,
            subsequent_indent=" " * len(start),
            break_long_words=False,
            break_on_hyphens=False,
        )
        lines += [line.replace("\N{NBSP}", " ") for line in wrapped]
    return lines


def _constrained(change: str, frozen: bool, tied: bool) -> str:
    return "0, frozen" if frozen else f"{change}, plus the terms of the rest of its tie" if tied else change


class _Writer:
    def __init__(self, step: Step, digits: int, learning_rate: float | None) -> None:
        self.step, self.digits, self.learning_rate = step, digits, learning_rate
        self.net, self.o, self.delta, self.b, self.t, self.p = (
            symbol(letter, step.name) for letter in ("net", "o", "δ", "b", "t", "p")
        )
        self.over_T = "" if step.temperature == 1 else "/T"
        self.over_value = self.over_T and f"/{self.number(step.temperature)}"

    def number(self, value: float) -> str:
        return numeral(value, self.digits)

    def factor(self, value: float) -> str:
        return _factor(value, self.digits)

    def products(self, terms: list[Term]) -> list[str]:
        return [f"{self.factor(term.weight)}·{self.factor(term.value)}" for term in terms]

    def text(self) -> str:
        step = self.step
        kind = "" if step.role == "input" else f", {step.activation}"
        temperature = self.over_T and f", T = {self.number(step.temperature)}"
        members = {"K": step.K, "L": step.L}
        sections = {
            f"Neuron {step.name}: {step.role}{kind}{temperature}": [
                f"{letter} = {{{', '.join(str(term.name) for term in terms)}}}" for letter, terms in members.items()
            ],
            "Forward": self.forward(),
        }
        if step.loss is not None:
            sections["Backward"] = self.backward()
            if step.role != "input":
                sections["Update"] = self.update()
        return "\n\n".join("\n  ".join([title, *lines]) for title, lines in sections.items())

    def forward(self) -> list[str]:
        step, o = self.step, self.number(self.step.output)
        if step.role == "input":
            return [f"{self.o} = {o}, from the example"]
        formula = f"{self.b} + Σ_{{k∈K}} w_{{k→{step.name}}}·o_k"
        worked, net = " + ".join([self.number(step.bias), *self.products(step.K)]), self.number(step.net)
        lines = _equation(self.net, formula, *dict.fromkeys([worked, net]))
        if step.activation in ("identity", "softmax"):
            lines.append(f"{self.o} = {self.net}{self.over_T} = {o}")
        else:
            f = step.activation
            lines.append(f"{self.o} = {f}({self.net}{self.over_T}) = {f}({net}{self.over_value}) = {o}")
        if step.activation == "softmax" and step.column is not None:
            lines.append(
                f"{self.p} = exp({self.o}) / Σ_{{j∈outputs}} exp(o_j) = {self.number(step.readout[step.column])}"
            )
        return lines

    def backward(self) -> list[str]:
        step = self.step
        slope, slope_value = f"(d{self.o}/d{self.net})", self.factor(step.slope)
        sums = (f"Σ_{{l∈L}} w_{{{step.name}→l}}·δ_l", " + ".join(self.products(step.L)) or "0")
        if step.role == "input":
            return _equation(self.delta, *sums, self.number(step.delta))
        if step.column is None:
            sides = f"{slope}·{sums[0]}", f"{slope_value}·({sums[1]})"
        else:
            own, onward = self.own_error(step.column), [f" + {part}" if step.L else "" for part in sums]
            if step.loss == "cross_entropy":  # the activation's slope cancels against the loss's
                onward = [f" + {slope}·{sums[0]}", f" + {slope_value}·({sums[1]})"] if step.L else onward
                sides = f"({own[0]}){self.over_T}{onward[0]}", f"({own[1]}){self.over_value}{onward[1]}"
            else:
                sides = f"{slope}·({own[0]}{onward[0]})", f"{slope_value}·({own[1]}{onward[1]})"
        return [self.slope(), *_equation(self.delta, *sides, self.number(step.delta))]

    def slope(self) -> str:
        step, rule = self.step, SLOPES.get(self.step.activation)
        if step.activation in ("identity", "softmax"):
            formula = self.over_T and "1/T"
        elif rule is None:
            formula = f"{step.activation}′({self.net}{self.over_T}){self.over_T}"
        else:
            formula = (f"({rule})/T" if self.over_T else rule).format(o=self.o)
        return " = ".join(filter(None, [f"d{self.o}/d{self.net}", formula, self.number(step.slope)]))

    def own_error(self, column: int) -> tuple[str, str]:
        """An output's own term of δ, in symbols and in numbers."""
        step = self.step
        t, p = self.number(step.target[column]), self.factor(step.readout[column])
        if step.activation != "softmax" and step.loss == "huber":
            return f"clip({self.t} − {self.o}, ±1)", f"clip({t} − {p}, ±1)"
        if step.activation != "softmax":
            return f"{self.t} − {self.o}", f"{t} − {p}"
        if step.loss == "cross_entropy":
            return f"{self.t} − {self.p}", f"{t} − {p}"
        common = sum((t_j - p_j) * p_j for t_j, p_j in zip(step.target, step.readout, strict=True))
        return (
            f"{self.p}·({self.t} − {self.p} − Σ_{{j∈outputs}} (t_j − p_j)·p_j)",
            f"{p}·({t} − {p} − {self.factor(common)})",
        )

    def update(self) -> list[str]:
        step, rate = self.step, self.learning_rate
        product = f"{'η' if rate is None else self.number(rate)}·{self.factor(step.delta)}"
        lines = []
        for k in step.K:
            change = (
                f"η·{self.factor(step.delta * k.value)}" if rate is None else self.number(rate * step.delta * k.value)
            )
            rule = f"η·{self.delta}·{symbol('o', k.name)} = {product}·{self.factor(k.value)} = {change}"
            lines.append(f"Δw_{{{k.name}→{step.name}}} = {_constrained(rule, k.frozen, k.tied)}")
        rule = f"η·{self.delta} = {product}" + ("" if rate is None else f" = {self.number(rate * step.delta)}")
        return [*lines, f"Δ{self.b} = {_constrained(rule, *step.bias_constraints)}"]
