"""Frame features: extracted, precomputed or made from text, and the store that caches them."""
