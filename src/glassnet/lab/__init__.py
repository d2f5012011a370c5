"""The lab: the pages in static/, and the computations that they display.

api.py            `Lab.dispatch`, from a request to its response; messages.py has both
http/             the local web server around it
session.py        a run as one tab has it: its actions, its state and its URL
run.py            a Trainer that moves phase by phase, goes back, and reapplies edits
inspection.py     the arithmetic behind one weight, bias or unit
lesson/, playground/, model_view/    the views
"""
