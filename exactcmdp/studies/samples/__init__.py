"""How many samples a model needs: bounds from both sides, and what is measured between them."""

from exactcmdp.studies.samples.study import samples_needed

__all__ = ["samples_needed"]
