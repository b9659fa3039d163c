"""Models that forecast returns: herding, its filters and the baselines."""
