"""Recordings with several microphones or tracks."""
