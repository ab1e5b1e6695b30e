"""What every part shares: errors and progress, safe file writes, options, tokens, and starting Keras."""
