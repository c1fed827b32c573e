"""Make a DAG of any graph: by dropping the edges that run backward, or by giving them a time step to cross."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import networkx as nx

from neurograph.errors import TopologyError
from neurograph.graph import unrolled
from neurograph.graph.analysis import dead_neurons, reached
from neurograph.graph.learned import FITTED_LABEL
from neurograph.graph.roles import distinct
from neurograph.graph.size import check_graph_size
from neurograph.options import choice, flag, whole
from neurograph.topology.groups import Group, remove_column_attributes, set_roles
from neurograph.topology.reading import Circuit, check_graph, read


def from_graph(
    G: nx.Graph,
    inputs: Group,
    outputs: Group,
    *,
    order: Iterable[Hashable] | None = None,
    weight: str | None = "weight",
    attach: Literal["all", "ends"] = "all",
) -> nx.DiGraph:
    """A DAG made of any graph: undirected, cyclic or with parallel edges, which are merged.

    The nodes are put in order. An undirected edge then points forward, and a directed one that points backward is
    dropped, as are self-loops and edges into inputs. The result lists those as `.graph["dropped"]`.

    Parameters
    ----------
    inputs, outputs : list of names, or int
        Nodes of `G`, or how many new neurons to add. Those get the attribute `attached`.
    order : list of names, optional
        Every node. By default one is found that drops few edges, and leaves all that the inputs reach within reach.
    weight : str or None
        The edge attribute that holds the weights, summed over parallel edges. By default an edge keeps its `weight`,
        and one is drawn if it has none. None draws all that are not frozen: use it if `weight` is a count or a
        distance. Biases and all other attributes are kept in either case.
    attach : {"all", "ends"}
        Whether new inputs and outputs are joined to every node, or only to the sources and the sinks.

    Examples
    --------
    >>> G = nx.DiGraph([("x", "a"), ("a", "b"), ("b", "a"), ("b", "y")])
    >>> ng.topology.from_graph(G, ["x"], ["y"]).graph["dropped"]
    [('b', 'a')]
    >>> ng.Network(ng.topology.from_graph(nx.karate_club_graph(), [0], [33], weight=None))
    <Network: 1 input, 32 hidden, 1 output, 78 edges>
    """
    G = check_graph(G)
    circuit = read(G, inputs, outputs, order, weight, attach)
    dag = circuit.graph
    dag.remove_edges_from([edge for edge in dag.edges if not circuit.forward(*edge)])
    dag.graph["dropped"] = _dropped(G, set(dag.edges))
    return dag


def unroll(
    G: nx.Graph,
    inputs: Group,
    outputs: Group,
    steps: int,
    *,
    delay: Literal["feedback", "all"] = "feedback",
    sequence: bool = False,
    every_step: bool = False,
    order: Iterable[Hashable] | None = None,
    weight: str | None = "weight",
    attach: Literal["all", "ends"] = "all",
) -> nx.DiGraph:
    """A recurrent graph run for `steps` steps from silence, as a DAG. Training it is backpropagation through time.

    Neuron h at step t is called (h, t), from t = 0. The copies of an edge share one weight, and those of a neuron
    one bias, through tie labels that are unique to this call. An undirected edge goes both ways, each with its own
    weight. Copies that no output hears are left out, and `.graph["dropped"]` lists the edges of which no copy is
    left, such as those into inputs.

    Parameters
    ----------
    delay : {"feedback", "all"}
        Which edges take a step to cross: those that `from_graph` would drop, as in an Elman network, or all but
        those from inputs, so that the neurons update together.
    sequence : bool
        Whether each step has inputs of its own, (x, t), with all of step 0 first among the columns. Otherwise the
        inputs keep their names, and are held throughout.
    every_step : bool
        Whether each step has outputs, (y, t). Otherwise only the last has, and they keep their names.
    inputs, outputs, order, weight, attach
        As for `from_graph`.

    Examples
    --------
    >>> G = nx.DiGraph([("x", "h"), ("h", "h"), ("h", "y")])
    >>> net = ng.Network(ng.topology.unroll(G, ["x"], ["y"], 3, sequence=True), hidden_activation="identity")
    >>> net.inputs, len(net.parameters)
    ([('x', 0), ('x', 1), ('x', 2)], 5)
    >>> net.parameters = [1, 0.5, 1, 0, 0]  # h keeps half of its last value
    >>> net.predict([4, 2, 1])
    array([3.])
    """
    steps, sequence, every_step = whole("steps", steps), flag("sequence", sequence), flag("every_step", every_step)
    choice("delay", delay, "feedback", "all")
    G = check_graph(G)
    circuit = read(G, inputs, outputs, order, weight, attach)
    source, role = circuit.graph, dict(circuit.graph.nodes(data="role"))
    held_input_count = 0 if sequence else len(circuit.inputs)
    neuron_count = steps * (len(source) - held_input_count) + held_input_count
    check_graph_size(neuron_count, steps * source.number_of_edges(), has_attributes=True)
    if every_step and steps > 1 and any(source.nodes[h].get("activation") == "softmax" for h in circuit.outputs):
        raise TopologyError(
            "every_step=True would normalize the softmax outputs of all steps together. "
            "Set their activation to 'identity' or 'sigmoid', or use every_step=False."
        )
    namespace = unrolled.create_tie_namespace()

    def at(h: Hashable, t: int) -> Hashable:
        held, read_out = role[h] == "input" and not sequence, role[h] == "output" and not every_step and t == steps - 1
        return h if held or read_out else (h, t)

    first = [at(h, t) for t in range(steps if sequence else 1) for h in circuit.inputs]
    last = [at(h, t) for t in range(0 if every_step else steps - 1, steps) for h in circuit.outputs]
    # A held input has one copy, however many steps there are.
    repeated = [h for h in circuit.place if sequence or role[h] != "input"]
    copies = [(h, t) for t in range(steps) for h in (repeated if t else circuit.place)]
    origin = {at(h, t): h for h, t in copies}
    distinct([*first, *(at(h, t) for h, t in copies if role[h] != "input")])
    dag: nx.DiGraph = nx.DiGraph()
    dag.graph.update(source.graph)
    templates = {
        h: attributes if role[h] == "input" else _add_tie(attributes, "bias_tie", namespace, h)
        for h, attributes in source.nodes.items()
    }
    dag.add_nodes_from((at(h, t), _add_step(templates[h], t)) for h, t in copies)
    for u, v, attributes in source.edges(data=True):
        if role[v] != "input":
            lag = int(role[u] != "input" and (delay == "all" or not circuit.forward(u, v)))
            tied = _add_tie(attributes, "tie", namespace, (u, v))
            dag.add_edges_from((at(u, t - lag), at(v, t), tied) for t in range(lag, steps))
    set_roles(dag, first, last)
    for h in [*(first if sequence else ()), *(last if every_step else ())]:
        dag.nodes[h].pop(FITTED_LABEL, None)  # one column has become a column for each step
    dag.remove_nodes_from([h for h in dead_neurons(dag, last) if dag.nodes[h]["role"] == "hidden"])
    for h, attributes in dag.nodes.items():
        if attributes["role"] == "hidden" and role[origin[h]] == "output":
            remove_column_attributes(attributes)  # an output's successors receive its unscaled value, or its logit
            if "activation" not in attributes:
                attributes[unrolled.OUTPUT_COPY] = True
    if reached(dag.succ, first).isdisjoint(last):
        _refuse_silence(circuit, steps)
    dag.graph["dropped"] = _dropped(G, {(origin[u], origin[v]) for u, v in dag.edges})
    return dag


def _add_tie(attributes: dict[str, Any], key: str, namespace: tuple, name: Hashable) -> dict[str, Any]:
    """Return `attributes` with a tie label under `key`. A label that the user chose is kept."""
    label = attributes.get(key)
    if label is None:
        return attributes | {key: (*namespace, name)}
    if unrolled.is_generated_tie(label):  # the graph is being unrolled a second time
        return attributes | {key: (*namespace, label)}
    return attributes


def _add_step(attributes: dict[str, Any], step: int) -> dict[str, Any]:
    """Return the attributes of a neuron's copy at `step`."""
    if attributes["role"] == "input":
        return attributes
    inner_step = attributes.get(unrolled.STEP)
    return attributes | {unrolled.STEP: step if inner_step is None else (inner_step, step)}


def _refuse_silence(circuit: Circuit, steps: int) -> None:
    if reached(circuit.graph.succ, circuit.inputs).isdisjoint(circuit.outputs):
        raise TopologyError("No path leads from an input to an output. Choose others, or reverse the graph.")
    raise TopologyError(f"With steps={steps}, nothing from the inputs reaches an output in time. Give more steps.")


def _dropped(G: nx.Graph, kept: set[tuple]) -> list[tuple]:
    lost = ((u, v) for u, v in G.edges() if (u, v) not in kept and (G.is_directed() or (v, u) not in kept))
    return list(dict.fromkeys(lost))
