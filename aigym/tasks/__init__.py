"""Tasks: an environment with its seeds, yardsticks, public facts and metrics."""
