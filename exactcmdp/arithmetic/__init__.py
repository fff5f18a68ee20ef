"""Exact numbers: reading them, holding them in columns, and scaling them for floats.

This package cannot be called `numbers`: `python checker.py` would import it in place of Python's.
"""
