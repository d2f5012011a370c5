"""Turn raw columns into network inputs, and scale the target. See docs/ensemble.md."""
