"""Tables in CSV and TSV: one line a transition, or one line a sample."""

from exactcmdp.formats.table.reader import read
from exactcmdp.formats.table.writer import flags, lines

__all__ = ["flags", "lines", "read"]
