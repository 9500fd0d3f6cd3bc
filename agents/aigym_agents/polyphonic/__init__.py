"""Shaw's agent, from "Hierarchical Polyphonic Active Inference in a Gridworld"."""
