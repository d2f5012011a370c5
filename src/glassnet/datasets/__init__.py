"""Built-in data: the Palmer penguins and the toy sets."""
