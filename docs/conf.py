"""Sphinx's settings."""

import sklearn_gibbslda

project = "sklearn-gibbslda"
release = sklearn_gibbslda.__version__

extensions = ["sphinx.ext.autodoc", "numpydoc", "myst_parser"]
exclude_patterns = ["_build"]
default_role = "literal"
myst_heading_anchors = 3

autodoc_typehints = "none"
numpydoc_show_class_members = False

html_theme = "furo"
html_show_copyright = False
