"""Sphinx's settings. The site's front page is the README, and its contents are the pages that the README links to."""

import re
from pathlib import Path

from neurograph import __version__

project, release = "neurograph", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
html_theme, html_title, html_show_copyright = "furo", project, False
default_role = "code"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

autodoc_default_options = {"members": True, "exclude-members": "set_fit_request, set_score_request"}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # the docstrings say it more plainly
napoleon_use_ivar = True


def front_page(app, name, source):
    if name == "index":
        readme = (Path(app.srcdir).parent / "README.md").read_text(encoding="utf-8")
        pages = re.findall(r"\]\(docs/(\w+)\.(?:md|rst)\)", readme[readme.index("## Manual") :])
        moved = (
            re.sub(r"\]\((?!http)", "](../", readme).replace("](../docs/", "](").replace("../CHANGELOG", "changelog")
        )
        source[0] = "\n".join([moved, "```{toctree}", ":hidden:", *dict.fromkeys(pages), "changelog", "```"])


def setup(app):
    app.connect("source-read", front_page)
