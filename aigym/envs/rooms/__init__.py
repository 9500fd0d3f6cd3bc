"""Room foraging: learn where each colour of room pays."""
