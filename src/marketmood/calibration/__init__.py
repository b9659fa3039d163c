"""Calibrating a simulator to a series, and checking whether it could have made that series."""
