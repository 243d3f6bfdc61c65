"""Learning parameters from labelled recordings."""
