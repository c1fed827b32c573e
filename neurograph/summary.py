"""A network described in text."""

from collections.abc import Hashable

from neurograph.errors import listing
from neurograph.graph.analysis import dead_neurons, depths
from neurograph.graph.live import LiveGraph
from neurograph.model import Model
from neurograph.text import count, table


def sizes(G: LiveGraph) -> str:
    """Works on a graph that is not a valid network too."""
    roles = [record.get("role") for record in G.nodes.values()]
    inputs, outputs = roles.count("input"), roles.count("output")
    hidden = len(G) - inputs - outputs
    return (
        f"{count(inputs, 'input')}, {hidden:,} hidden, {count(outputs, 'output')}, {count(G.number_of_edges(), 'edge')}"
    )


def summarize(model: Model) -> str:
    plan, G = model.plan, model.graph
    depth, dead = depths(G), dead_neurons(G, plan.outputs.names)

    def row(h: Hashable) -> list[object]:
        i, role = plan.number[h], G.nodes[h]["role"]
        temperature = "" if plan.temperatures[i] == 1 else f", T={plan.temperatures[i]:g}"
        activation, bias = (
            ("", "") if role == "input" else (plan.activations[i] + temperature, f"{G.nodes[h]['bias']:.4g}")
        )
        return [h, role, activation, depth[h], len(G.pred[h]), len(G.succ[h]), bias]

    trainable = count(len(plan.parameters.free), "trainable parameter")
    frozen = f" and {plan.parameters.frozen:,} frozen" if plan.parameters.frozen else ""
    lines = [
        table(["neuron", "role", "activation", "depth", "in", "out", "bias"], plan.order, row, text_columns=3),
        "",
        f"{sizes(G)}, depth {max(depth[h] for h in plan.outputs.names)}",
        f"{trainable}{frozen}, {plan.runner.dtype}, {plan.loss} loss",
    ]
    if dead:
        lines.append(f"dead (no path to an output): {listing(dead, 20)}")
    return "\n".join(lines)
