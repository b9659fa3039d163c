"""Turns a config into fingerprinted tasks, and keeps the output folder consistent."""
