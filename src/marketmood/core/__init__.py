"""What every feature shares: settings, errors, seeds, storage and compiled code."""
