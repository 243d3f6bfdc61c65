"""Makes the shipped model. docs/models.md describes it."""
