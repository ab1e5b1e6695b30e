"""A collection on disk: videos, their cues and corrections, and finding moments in it."""
