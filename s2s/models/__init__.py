"""One Keras file an architecture.

Shapes: B batch, S source length, T target length, H hidden, V vocabulary.
"""
