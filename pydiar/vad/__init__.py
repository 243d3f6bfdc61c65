"""Voice activity and overlap detection."""
