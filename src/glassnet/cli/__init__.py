"""One small module for each command: parse, call, print."""
