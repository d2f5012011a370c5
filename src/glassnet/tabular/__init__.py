"""Tables: reading them, training on them, and the model file."""
