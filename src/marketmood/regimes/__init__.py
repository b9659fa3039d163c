"""Methods that recover hidden states from prices."""
