"""Which theorems in Coq bear on which claims of the audit."""

from typing import Literal, NamedTuple


class Formal(NamedTuple):
    """The statement `name` in statements/, whose proof is `name_holds` in proofs/.

    It `proves` a version of a claim only if it states all of it, and `refutes` it only if it
    states its negation. Anything less is a `part`, which earns no verdict. A claim beyond the
    paper has only the version "repaired".
    """

    name: str
    claim: str
    version: Literal["printed", "repaired"]
    role: Literal["proves", "refutes", "part"]
    says: str  # a sentence for the report, which names anything that is narrower than the claim

    @property
    def theorem(self) -> str:
        return f"{self.name}_holds"


_LEMMA_10 = "The identity holds for any two randomised Markov policies, with π = π²."

_EITHER_K = "It holds with the paper's K or any larger one, whatever v, and with Theorem A's K."
_FINITE = "It is proved for samples that have finitely many outcomes."
_REPAIRED = f"Theorem 1 holds with the repaired constants and the toolkit's rounding. {_FINITE}"
_BOTH: tuple[Literal["printed", "repaired"], ...] = ("printed", "repaired")

FORMAL: tuple[Formal, ...] = (
    Formal(
        "theorem_1_is_false",
        "theorem1",
        "printed",
        "refutes",
        "With the printed constants the theorem is false, whichever optimal solution the LP gives.",
    ),
    Formal(
        "witness_probabilities",
        "theorem1",
        "printed",
        "part",
        "Under the printed constants the three witnesses fail with probability 1, 4481/5120 and 1.",
    ),
    Formal(
        "printed_N_is_too_small",
        "theorem1.N",
        "printed",
        "refutes",
        "With the printed N the theorem is false, even with the repaired noise and assumption.",
    ),
    Formal(
        "printed_v_is_too_large",
        "theorem1.v",
        "printed",
        "refutes",
        "With the printed noise the theorem is false at every N, under both assumptions.",
    ),
    Formal(
        "printed_assumption_is_too_weak",
        "theorem1.assumption",
        "printed",
        "refutes",
        "Under the printed assumption the theorem is false at every N, with either noise.",
    ),
    Formal(
        "example1_fails_unperturbed",
        "example1",
        "printed",
        "proves",
        "If S > 2N, every sample's LP has an optimal solution that breaks the true budget.",
    ),
    Formal(
        "example1_fails_at_the_sharp_N",
        "example1",
        "printed",
        "part",
        "At S = 10⁸ that happens even with the N of Theorem C.",
    ),
    Formal(
        "example1_has_a_good_solution",
        "example1.always",
        "printed",
        "refutes",
        "For every S and N, one policy solves each sample's LP and is truly ε-optimal.",
    ),
    Formal(
        "lemma_2_fails_with_two_constraints",
        "theoremB",
        "repaired",
        "part",
        "With two constraints, Lemma 2 fails on one model for every noise of at most 1/8.",
    ),
    *(
        Formal("repaired_theorem_1", claim, "repaired", "proves", _REPAIRED)
        for claim in ("theorem1", "theorem1.N", "theorem1.v", "theorem1.assumption")
    ),
    *(
        Formal(f"lemma_{number}", f"lemma{number}", version, "proves", _EITHER_K)
        for number in (1, 2, 11)
        for version in _BOTH
    ),
    *(
        Formal(
            "lp_is_the_cmdp",
            "lp3",
            version,
            "proves" if version == "repaired" else "part",
            "With the start as a constraint, the LP's optimal solutions are the optimal policies.",
        )
        for version in _BOTH
    ),
    Formal(
        "printed_lp_agrees",
        "lp3",
        "printed",
        "part",
        "If step 1 has one state, the printed LP has the same feasible points as that one.",
    ),
    Formal(
        "rounding_bound",
        "theta",
        "repaired",
        "part",
        "If 1/θ is an integer, rounding by largest remainders moves no value beyond the bound.",
    ),
    Formal("theorem_A", "theoremA", "repaired", "proves", "All three bounds hold, for any m."),
    Formal("theorem_B", "theoremB", "repaired", "proves", "The bound holds for every tail too."),
    Formal("theorem_C", "theoremC", "repaired", "proves", _FINITE),
    Formal(
        "theorem_C_sharp",
        "theoremC",
        "repaired",
        "part",
        "The sharp constants and the toolkit's rounding meet its premises.",
    ),
    Formal("theorem_D", "theoremD", "repaired", "proves", _FINITE),
    Formal("lemma_10", "lemma10", "printed", "proves", _LEMMA_10),
    Formal("lemma_10", "lemma10", "repaired", "proves", _LEMMA_10),
    Formal(
        "constants_agree",
        "constants",
        "repaired",
        "proves",
        "Algorithm 1's δ₁, B − B′ and K are those that Appendix A and Lemma 12 need.",
    ),
    Formal(
        "coin_lower_bound",
        "minimax",
        "printed",
        "part",
        "On the coin, no algorithm with N samples a triple errs less than a majority vote.",
    ),
    Formal(
        "ladder_lower_bound",
        "minimax",
        "repaired",
        "part",
        "The ladder's computable bound holds, for one live state and N samples a triple.",
    ),
)
