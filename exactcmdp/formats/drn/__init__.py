"""DRN, Storm's explicit format."""

from exactcmdp.formats.drn.reader import read
from exactcmdp.formats.drn.writer import flags, lines

__all__ = ["flags", "lines", "read"]
