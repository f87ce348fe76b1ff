"""Sharing one machine between visitors: worker processes, fair turns, limits and the store of runs.

Nothing here loads TensorFlow. Jobs are named by their dotted path and run in the workers.
"""
