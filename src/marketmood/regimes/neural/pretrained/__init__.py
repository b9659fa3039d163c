"""The method `pretrained`, and the training of its network on a prior of markets."""
