"""The hazard grids and their team game."""
