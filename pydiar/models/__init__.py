"""The trained parts, and the files that hold them."""
