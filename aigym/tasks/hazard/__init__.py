"""The hazard tasks, with the filter and the routes that yardsticks and agents share."""
