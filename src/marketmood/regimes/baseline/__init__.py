"""What one state can explain: plain autocorrelation, and daily or weekly cycles in the size of returns."""
