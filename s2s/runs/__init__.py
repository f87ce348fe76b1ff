"""A run as plain data: its file, its plan, its cost and its defaults."""
