"""The presets, each composed of stages."""
