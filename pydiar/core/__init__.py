"""Plain data that every stage shares."""
