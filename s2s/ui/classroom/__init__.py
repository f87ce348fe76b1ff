"""The teacher's page, and the strip that a student sees. Each activity's file holds both of its sides."""
