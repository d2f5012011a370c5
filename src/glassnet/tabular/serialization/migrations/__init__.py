"""Convert the frozen structs of format 1 to runtime objects, one module for each package."""
