"""Validated settings. Light imports only, since the Snakefile loads them."""
