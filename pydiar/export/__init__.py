"""What leaves a store as files: named transcripts, and clips."""
