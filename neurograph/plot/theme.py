"""The colours of a picture, chosen to suit the figure's background, and those that stand for a quantity."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize, is_color_like, to_rgba, to_rgba_array
from matplotlib.typing import ColorType

from neurograph.errors import OptionError
from neurograph.plot.content import Quantity

# Each pair of hues stays apart in the common kinds of colour blindness. The middle of the edges' scale is a translucent
# grey, not white, so that a weak edge recedes on any background without vanishing.
NEGATIVE, POSITIVE = "#1c6fc4", "#d9530b"
EDGE_DIVERGING = LinearSegmentedColormap.from_list(
    "weight", [NEGATIVE, "#4f97d8e0", "#96969ab0", "#ec9240e0", POSITIVE], N=255
)
EDGE_BLANK = "#96969659"
EDGE_RISING = LinearSegmentedColormap.from_list("size", ["#96969ab0", "#8f6fc0e0", "#9c1fa8"])
CATEGORIES = [
    "#56b4e9",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#0072b2",
    "#d55e00",
    "#e3d230",
    "#8d6cc9",
]  # after Okabe, Ito
HALOS = {"h": "#f5c518", "K": "#17a884", "L": "#b565d8"}
DASHED, DOTTED = (0, (3.0, 1.8)), (0, (1.5, 1.5))
DARK_INK, LIGHT_INK = "#232932", "#fafbfc"
LARGEST_LIMIT = 1e300  # matplotlib overflows on a scale much wider


@dataclass(frozen=True)
class Theme:
    paper: ColorType
    ink: ColorType
    faint: ColorType
    input: ColorType
    output: ColorType
    grey: ColorType
    zoom: float  # `magnification`, kept because an animation is painted after the settings have changed back

    @classmethod
    def of(cls, ax: Axes | None) -> Self:
        """For the figure that `ax` is in, or for a new one. A transparent figure is judged by the colour of text."""
        *rgb, opacity = to_rgba(rcParams["figure.facecolor"] if ax is None else ax.figure.figure.get_facecolor())
        paper = (rgb[0], rgb[1], rgb[2]) if opacity else ink_on(rcParams["text.color"])
        zoom = magnification()
        if ink_on(paper) == LIGHT_INK:
            return cls(
                paper, ink=LIGHT_INK, faint="#858c96", input="#23604f", output="#6b5716", grey="#3a3d42", zoom=zoom
            )
        return cls(paper, ink=DARK_INK, faint="#8f959e", input="#c3e8da", output="#fbe7a8", grey="#e1e3e6", zoom=zoom)

    def fill(self, role: str) -> ColorType:
        return {"input": self.input, "hidden": self.paper, "output": self.output, "dead": self.grey}[role]

    def diverging(self) -> Colormap:
        """For areas: the edges' hues, but softer, since they are written on."""
        return LinearSegmentedColormap.from_list("diverging", ["#3d8edb", self.paper, "#f0802f"], N=255)

    def cells(self) -> Colormap:
        """For weights as areas. The middle is off the paper's colour, so that a weight of 0 differs from no edge."""
        return LinearSegmentedColormap.from_list("weight", [NEGATIVE, self.grey, POSITIVE], N=255)

    def rising(self) -> Colormap:
        return LinearSegmentedColormap.from_list("rising", [self.paper, "#7a4fb8"])


def magnification() -> float:
    """Pictures are designed for a `font.size` of 10. Every length in points is multiplied by this as it is painted."""
    return float(rcParams["font.size"]) / 10


def hues(count: int) -> np.ndarray:
    """A row of RGBA for each of so many classes or runs."""
    return to_rgba_array(
        CATEGORIES[:count] if count <= len(CATEGORIES) else colormaps["turbo"].resampled(count)(range(count))
    )


def ink_on(fill: ColorType) -> ColorType:
    """The ink that can be read on `fill`."""
    return DARK_INK if np.dot(to_rgba(fill)[:3], [0.3, 0.59, 0.11]) > 0.48 else LIGHT_INK


class Palette(NamedTuple):
    """A row of RGBA for each value, and what explains them: a scale or the categories."""

    title: str
    colors: np.ndarray
    scale: ScalarMappable | None
    categories: dict[str, ColorType]


def palette(quantity: Quantity, diverging: Colormap, rising: Colormap, blank: ColorType) -> Palette:
    """`blank` is for the values that are missing."""
    title, values, signed = quantity
    if (numbers := quantity.numbers()) is not None:
        known = numbers[~np.isnan(numbers)].clip(-2 * LARGEST_LIMIT, 2 * LARGEST_LIMIT)
        if signed or (known < 0).any():
            high = limit(known)
            scale = ScalarMappable(Normalize(-high, high), diverging.with_extremes(bad=blank))
        else:
            low, high = (known.min(), known.max()) if len(set(known)) > 1 else (0, limit(known))
            scale = ScalarMappable(Normalize(low, high), rising.with_extremes(bad=blank))
        numbers = numbers.clip(-2 * high, 2 * high)  # still beyond the ends, but safe to divide
        scale.set_array(numbers)
        return Palette(title, scale.to_rgba(numbers), scale, {})

    given = [value for value in values if value is not None]
    if all(map(_is_color, given)):
        return Palette(title, to_rgba_array([blank if value is None else value for value in values]), None, {})
    names = sorted(set(map(str, given)))
    if len(names) > len(CATEGORIES):
        raise OptionError(
            f"The colours by {title!r} have {len(names)} categories, and only {len(CATEGORIES)} can be told apart. "
            "Merge some, or give a colour or a number for each."
        )
    hues: dict[str, ColorType] = dict(zip(names, CATEGORIES, strict=False))
    return Palette(title, to_rgba_array([blank if v is None else hues[str(v)] for v in values]), None, hues)


def _is_color(value: object) -> bool:
    """matplotlib takes "b", "0" and "C1" for colours too, but those are more likely to be categories."""
    return is_color_like(value) and not (isinstance(value, str) and len(value) < 3)


def limit(values: np.ndarray) -> float:
    """A round number for the ends of a scale. It ignores the largest few of many values, which wash out the rest."""
    magnitude = abs(values[np.isfinite(values) & (abs(values) > 1e-300)])
    if not len(magnitude):
        return 1.0
    high = min(float(np.quantile(magnitude, 0.98, method="higher")), LARGEST_LIMIT)
    step = 10 ** (np.floor(np.log10(high)) - 1)
    return float(step * np.ceil(high / step - 1e-9))
