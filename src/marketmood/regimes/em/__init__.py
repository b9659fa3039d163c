"""Fitting the switching model: its forms, its EM steps and the search over starts."""
