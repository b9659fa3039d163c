"""The page template, the figure style and LaTeX tables."""
