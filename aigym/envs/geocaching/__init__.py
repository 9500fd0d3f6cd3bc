"""Geocaching: travel to a hint, then search around it."""
