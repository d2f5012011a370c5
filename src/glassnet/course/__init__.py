"""The nine-stage course: its protocol, its reference solution and its checker."""
