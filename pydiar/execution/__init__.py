"""Running one function over many recordings."""
