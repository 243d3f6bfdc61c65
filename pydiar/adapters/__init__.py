"""pydiar behind the interfaces of other tools."""
