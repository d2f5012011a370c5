"""The view of a trained model. Its figures come from `glassnet.tabular.inspection`.

view.py             the request handlers
messages.py         the requests and responses
context.py          the model and the table that the command line named
summary.py          their description
unit_names.py       the names of a member's inputs and units
performance.py      metrics and errors, with the rows that they are from
diagnostics.py      the wording of the training checks
column_effects.py   permutation importances and partial dependence
cells.py            one row's cells as editable text
explanation.py      one row, from its cells to its prediction
replay.py           a member's verified training run, as a session
heatmap.py          a layer's matrix as a heatmap of bounded size
report.py           the same results as one self-contained HTML file
"""

from glassnet.lab.model_view.view import create_model_view

__all__ = ["create_model_view"]
