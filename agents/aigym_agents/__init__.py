"""Active inference agents, the maths that they share, and the experiments of their papers."""
