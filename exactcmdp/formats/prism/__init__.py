"""PRISM and JANI models, which Storm builds."""

from exactcmdp.formats.prism.reader import read

__all__ = ["read"]
