"""The only place that compares an estimate with the truth."""
