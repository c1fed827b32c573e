"""Export to PyTorch, which is imported only when it is asked for."""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

from typing import TYPE_CHECKING, Any

from neurograph.io.exporting import export_precision, require
from neurograph.network import Network, model_of

if TYPE_CHECKING:
    from neurograph.io.torch_module import GraphModule


def to_torch(net: Network, *, dtype: Any = None, logits: bool = False) -> GraphModule:
    """A trainable `torch.nn.Module` that computes `net.predict`, from (..., inputs) to (..., outputs).

    Its one parameter is a copy of `net.parameters`. So an absent edge stays absent, a frozen value stays as it is and
    a tie stays one number, whatever the optimiser. Bounds hold too.

    Parameters
    ----------
    dtype : {"float64", "float32"}, optional
        By default the network's. PyTorch's own layers are float32.
    logits : bool
        Leave the softmax out, as `torch.nn.CrossEntropyLoss` expects.

    Raises
    ------
    FormatError
        If a neuron has a registered activation.

    Examples
    --------
    >>> import torch
    >>> net = ng.Network([("x", "y", 2.0)])
    >>> module = ng.to_torch(net)
    >>> module(torch.tensor([[3.0]])).sum().backward()
    >>> torch.optim.SGD(module.parameters(), lr=0.5).step()
    >>> net.parameters = module.vector()
    >>> net.parameters
    array([ 0.5, -0.5])
    """
    model = model_of(net)
    if isinstance(dtype, require("torch").dtype):
        dtype = str(dtype).removeprefix("torch.")
    from neurograph.io.torch_module import GraphModule

    return GraphModule(model, export_precision(model, dtype), logits)
