"""The page template and the figure style."""
