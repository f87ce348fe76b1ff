"""Quicker versions of stock Keras layers, on the same weights. `swap` puts them in place."""
