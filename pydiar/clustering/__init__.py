"""Agglomerative clustering of any vectors."""
