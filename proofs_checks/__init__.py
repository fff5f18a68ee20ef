"""The audit of "Plug-in Sample Complexity for Constrained Reinforcement Learning"."""

from typing import TYPE_CHECKING

from exactcmdp.support.lazy import lazy_names

if TYPE_CHECKING:
    from proofs_checks.auditing import audit as audit
    from proofs_checks.example1 import compare_oracles as compare_oracles
    from proofs_checks.formal.checks import check_coq_file as check_coq_file
    from proofs_checks.formal.checks import check_proofs as check_proofs

# Each name is imported on first use: the audit needs sympy, which is slow to load.
lazy_names(
    __name__,
    {
        "auditing": "audit",
        "example1": "compare_oracles",
        "formal.checks": "check_coq_file check_proofs",
    },
)
