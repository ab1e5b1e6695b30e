"""Caption scores, equal to pycocoevalcap's."""
