"""The paper's Example 1: how the true cost depends on which optimal solution an oracle returns."""

from exactcmdp.oracles.knapsack import extreme_policies
from exactcmdp.studies.oracle_comparison import OracleComparison, OracleRow
from proofs_checks.example1.experiment import compare_oracles

__all__ = ["OracleComparison", "OracleRow", "compare_oracles", "extreme_policies"]
