"""One line of the comparison's table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from flint import fmpq

from benchmarks.bench import Failed, Run, Skipped
from benchmarks.peers import Answer, Exact
from exactcmdp.support.display import bit_size

HEADERS = ("Row", "Work", "exactcmdp", "Beside", "Answer", "Ratio")
_LEAST_PATIENCE = 20  # seconds


@dataclass
class Line:
    """Its ratio is the fastest peer's time over exactcmdp's, so a ratio under 1 is a loss."""

    work: str
    ours: Run
    answer: str = ""
    correct: bool = True
    peers: dict[str, Run] = field(default_factory=dict)
    absent: dict[str, Skipped | Failed] = field(default_factory=dict)

    def compare(self, ours: Exact, peers: Mapping[str, Callable[[float], Answer]]) -> None:
        """Run each peer, with a limit in seconds. One that is already beaten is stopped."""
        answers, patience = [], float("inf")
        for name, ask in peers.items():
            try:
                self.peers[name], exact = ask(patience)
            except (Skipped, Failed) as cause:
                self.absent[name] = cause
                continue
            if exact is not None:
                answers.append(exact)
                patience = min(patience, max(_LEAST_PATIENCE, self.peers[name].seconds + 1))
        self.correct = all(answer == ours for answer in answers)
        size = f"{bit_size(ours):,} bits" if isinstance(ours, fmpq) else ours
        size = f"{len(size):,} vertices" if isinstance(size, frozenset) else size
        agreement = "DIFFERENT" if not self.correct else "identical" if answers else "not compared"
        self.answer = f"{size}; {agreement}"

    def cells(self) -> list[str]:
        peers = [f"{name} {run}" for name, run in self.peers.items()]
        peers += [f"{name} {type(cause).__name__.lower()}" for name, cause in self.absent.items()]
        ratio = ""
        if self.peers:
            fastest = min(self.peers.values(), key=lambda run: run.seconds)
            times = fastest.seconds / self.ours.seconds
            ratio = f"{'' if fastest.finished else 'over '}{times:.{1 if times >= 1 else 2}f}×"
        return [self.work, str(self.ours), "; ".join(peers), self.answer, ratio]
