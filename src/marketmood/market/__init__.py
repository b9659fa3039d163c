"""The sentiment market: driving processes, the call auction and its equilibrium."""
