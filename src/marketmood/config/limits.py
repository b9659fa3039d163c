"""Sizes past which a request is refused at once. They sit well above what real studies need."""

MAX_AGENTS = 10_000_000
MAX_STEPS = 10_000_000
MAX_STATES = 32
MAX_GROUPS = 32
MAX_REPLICATES = 1_000_000
MAX_GRID_POINTS = 2_000
MAX_JOBS = 100_000
MAX_SCORED_FITS = 2_000_000
MAX_AGENT_STEPS = 10**14
