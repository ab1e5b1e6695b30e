"""All that knows of earlier releases. It reads what they stored as if this one had, and rewrites none of it."""
