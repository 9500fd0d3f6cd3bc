"""The simulations of Neacsu's thesis on structure learning."""
