"""All that knows of earlier releases. It reads what they stored as if this one had, and only adds to it."""
