"""Text with speakers."""
