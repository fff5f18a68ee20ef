"""Lemmas 1 and 2 of the paper, decided for one model."""

from exactcmdp.lemmas.deciding import check

__all__ = ["check"]
