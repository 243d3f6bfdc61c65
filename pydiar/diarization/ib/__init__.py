"""The papers' diarizer: the agglomerative Information Bottleneck."""
