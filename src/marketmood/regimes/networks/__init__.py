"""Training and running the neural networks."""
