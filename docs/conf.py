"""The manual as a site: `make docs`. Any warning, such as a broken link, fails the build."""

import inspect
from pathlib import Path

import kinreg

INHERITED = ["model_config", "model_post_init", "set_fit_request", "set_score_request"]

project, release = "kinreg", kinreg.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
exclude_patterns = ["_build", "**/.*", "jupyter_execute"]
default_role = "code"
html_theme, html_title, html_show_copyright = "furo", "kinreg", False
html_static_path, html_css_files = ["style"], ["results.css"]
myst_heading_anchors = 3
nb_execution_mode, nb_execution_raise_on_error, nb_execution_timeout = "force", True, 600
nb_execution_in_temp = True
autodoc_member_order, autodoc_typehints = "bysource", "none"
autodoc_default_options = {"members": True, "exclude-members": ", ".join(INHERITED)}
napoleon_use_rtype = napoleon_use_param = False
napoleon_use_ivar = True
suppress_warnings = ["ref.python"]  # a type given in words, such as "table", is not a link


def write_reference(app):
    """A page for each public name of `kinreg`, and one for each of its public packages."""
    folder = Path(app.srcdir, "docstrings")
    folder.mkdir(exist_ok=True)
    pages = {"index": "Docstrings\n==========\n\n.. toctree::\n   :maxdepth: 1\n\n"}
    for name in sorted(kinreg.__all__, key=str.lower):
        value, title = getattr(kinreg, name), f"kinreg.{name}"
        if inspect.ismodule(value):
            directive = f"automodule:: {title}\n   :imported-members:\n   :no-index:"
        else:
            directive = f"auto{'class' if inspect.isclass(value) else 'function'}:: {title}"
        if name in ("Model", "Fit"):
            directive += "\n   :inherited-members:"
        # Some file systems cannot tell fit from Fit.
        page = f"{name}-class" if inspect.isclass(value) else name
        pages[page] = f"{title}\n{'=' * len(title)}\n\n.. {directive}\n"
        pages["index"] += f"   {page}\n"
    for stale in folder.glob("*.rst"):
        stale.unlink()
    for page, text in pages.items():
        (folder / f"{page}.rst").write_text(text, encoding="utf-8")


def setup(app):
    app.connect("builder-inited", write_reference)
