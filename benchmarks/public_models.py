"""Queries on public models, beside exact Storm. The files are not included.

They are from the Quantitative Verification Benchmark Set (github.com/ahartmanns/qcomp) and the
multi-objective track of QComp 2023 (github.com/tquatmann/qcomp23-multi), under their own names.
"""

from typing import NamedTuple


class PublicQuery(NamedTuple):
    file: str
    constants: str
    property: str


_DISAGREE = 'Pmax=? [F "finished"&!"agree"]'
QUERIES = {
    "consensus-2": PublicQuery("consensus.2.prism", "K=16", _DISAGREE),
    "consensus-steps": PublicQuery("consensus.4.prism", "K=2", 'R{"steps"}max=? [F "finished"]'),
    "consensus-4": PublicQuery("consensus.4.prism", "K=4", _DISAGREE),
    "wlan": PublicQuery("wlan.3.prism", "COL=0", 'R{"cost"}max=? [F s1=12 & s2=12]'),
    "firewire": PublicQuery(
        "firewire.false.prism", "delay=3,deadline=200", 'R{"time"}min=? [F "done"]'
    ),
    "cdrive": PublicQuery("cdrive.10.jani", "", "goal"),
    "pow": PublicQuery(
        "pow.prism", "Q=4,K=0", 'multi(R{"lost"}min=? [C], R{"power"}<=110.00010967 [C])'
    ),
    "tea": PublicQuery(
        "tea3.prism",
        "",
        'multi(Pmax=? [F task1_completed], R{"w_1_total"}>=2.0938775508 [C], '
        "P>=0.5 [F task2_completed])",
    ),
}
