"""The lesson: one update of a nine-parameter network, phase by phase."""
