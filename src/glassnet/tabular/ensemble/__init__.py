"""A model as a weighted average of networks: its fitting and replay. See docs/ensemble.md."""
