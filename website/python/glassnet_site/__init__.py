"""The site's Python code. It runs under Pyodide, and is not part of the glassnet wheel."""
