"""Walk-forward runs over history files, through the engine."""
