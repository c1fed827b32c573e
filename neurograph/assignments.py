"""Refuse assignments to a Network that would silently have no effect."""

import dis
import functools
from types import CodeType, FrameType

from neurograph.errors import OptionError
from neurograph.graph.misspellings import find_intended_name

FIT_OPTIONS = ("optimizer", "epochs", "batch_size", "dropout", "patience", "l1", "l2")
ADVICE_BY_NAME = {
    **{name: f"Set net.graph.graph[{name!r}], or pass {name}= to Network" for name in ("loss", "dtype")},
    **{name: f"Pass {name}= to fit" for name in FIT_OPTIONS},
    **dict.fromkeys(["learning_rate", "lr", "momentum"], "Pass an optimizer to fit, such as ng.SGD(0.1, momentum=0.9)"),
    **dict.fromkeys(
        ["activation", "hidden_activation", "output_activation"],
        "Set net[h].activation, or pass hidden_activation= or output_activation= to Network",
    ),
    **dict.fromkeys(["parameters", "params", "weights"], "Assign to net.parameters"),
    **{name: f"Set net[h].{name}" for name in ("bias", "temperature")},
    "seed": "Call net.initialize(seed=...) or net.copy(seed)",
}
LONG_NAMES = [name for name in ADVICE_BY_NAME if len(name) > 5]  # "speed" is no misspelling of "seed"
IN_PLACE_METHODS = ("fill", "put", "sort")
INDEX_OPERAND_COUNTS = {"STORE_SUBSCR": 1, "STORE_SLICE": 2}


def check_attribute_name(name: str) -> None:
    """Refuse `net.name = ...` if `name` looks like a setting. Any other attribute is the user's own."""
    if intended := name if name in ADVICE_BY_NAME else find_intended_name(name, LONG_NAMES):
        raise OptionError(f"Assigning to net.{name} would have no effect. {ADVICE_BY_NAME[intended]}.")


def check_parameters_access(caller: FrameType) -> None:
    """Refuse `net.parameters[i] = ...`, which would change only a temporary copy.

    A read-only array would also refuse `net.parameters += step`, and changing a copy that is then assigned back.
    """
    if _is_item_assignment(caller.f_code, caller.f_lasti):
        raise OptionError(
            "net.parameters is a copy, so assigning to its items would have no effect. "
            "Write vector = net.parameters, change vector, and assign net.parameters = vector."
        )


@functools.lru_cache(maxsize=256)
def _is_item_assignment(code: CodeType, offset: int) -> bool:
    """Return True if the value that the instruction at `offset` pushes is the container in `value[...] = ...`."""
    depth = 0  # of the operands above the value on the stack
    for instruction in dis.get_instructions(code):
        if instruction.offset <= offset:
            continue
        is_augmented = instruction.opname == "COPY" and depth > 0 and instruction.arg == depth + 1
        is_in_place_call = instruction.opname == "LOAD_ATTR" and depth == 0 and instruction.argval in IN_PLACE_METHODS
        if is_augmented or is_in_place_call or INDEX_OPERAND_COUNTS.get(instruction.opname) == depth:
            return True
        depth += dis.stack_effect(instruction.opcode, instruction.arg)
        if depth <= 0 or instruction.opname == "SWAP" or instruction.opcode in dis.hasjump:
            return False
    return False
