"""Rule learning: work out how the centre image points to the answer."""
