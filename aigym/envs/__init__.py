"""The environments. Each is a `World` that the drivers in `core` turn into Gymnasium classes."""
