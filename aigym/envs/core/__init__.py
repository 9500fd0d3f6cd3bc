"""What all environments share: the record, the random stream and the drivers."""
