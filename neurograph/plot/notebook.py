"""The picture that stands for a Network in a notebook."""

from io import BytesIO

from matplotlib.figure import Figure

from neurograph.errors import NeurographError
from neurograph.network import Network
from neurograph.plot.content import describe
from neurograph.plot.painting import figure_size, picture
from neurograph.plot.placement import arrange
from neurograph.plot.theme import magnification

MOST_EDGES = 30_000  # merely looking at a larger network should not take seconds
SCREEN_DPI = 90


def portrait(net: Network) -> tuple[bytes, dict[str, int]] | None:
    """A PNG of twice the resolution that it is shown at; or None, to leave a half-built or huge network as text."""
    if net.graph.number_of_edges() > MOST_EDGES:
        return None
    try:
        content, arrangement = describe(net), arrange(net)
        width, height = (magnification() * side for side in figure_size(content, arrangement))
        figure = Figure(figsize=(width, height))  # unknown to pyplot, which would show it a second time
        picture(content, arrangement, figure.add_axes((0, 0, 1, 1)), legend=True)
    except NeurographError:
        return None
    figure.savefig(png := BytesIO(), format="png", dpi=2 * SCREEN_DPI)
    return png.getvalue(), {"width": round(SCREEN_DPI * width)}
