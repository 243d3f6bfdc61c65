"""Gives recordings their words: from transcripts, or from a recogniser."""
