"""Processes that do this program's work on other cores, and how many the machine can afford."""
