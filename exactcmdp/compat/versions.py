"""The numbers of this release and of the one before."""

__version__ = "0.3.0"

VERSION_0_2 = "0.1.0"  # what version 0.2 called itself
