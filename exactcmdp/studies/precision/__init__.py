"""How many bits a model needs: Algorithm 1 at each precision, with everything else held fixed."""

from exactcmdp.studies.precision.study import precision

__all__ = ["precision"]
