"""A config as a whole, and the workflow that runs it."""
