"""Speed and accuracy beside peers. Run with `make bench`."""
