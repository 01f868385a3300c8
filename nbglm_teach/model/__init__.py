"""Designs, fits and tests with names on them. The arithmetic is in `numerics`."""
