"""The agents of Neacsu's thesis on structure learning, as generative models on the engine."""
