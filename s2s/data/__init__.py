"""Examples, vocabularies and scores, as plain data."""
