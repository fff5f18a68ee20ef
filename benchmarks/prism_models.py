"""Models in the PRISM language."""

_MOVES = {"e": (1, 0), "w": (-1, 0), "n": (0, 1), "s": (0, -1)}


def resource_gathering(count: int) -> str:
    """QVBS's resource-gathering, from its description. With 15 of each it has 24,064 states.

    A robot on a 5 × 5 map brings gold and gems home, and two enemies may send it back without them.
    """
    comes_home = {a: f"(x={3 - dx} & y={1 - dy})" for a, (dx, dy) in _MOVES.items()}
    lines = ["mdp", "module robot", "x:[1..5] init 3; y:[1..5] init 1;"]
    lines += [f"{flag}:bool init false;" for flag in ("gold", "gem", "hit")]
    caught = "(x'=3) & (y'=1) & (hit'=true) & (gold'=false) & (gem'=false)"
    for a, (dx, dy) in _MOVES.items():
        x, y = f"(x+({dx}))", f"(y+({dy}))"
        inside = f"{x}>=1 & {x}<=5 & {y}>=1 & {y}<=5"
        enemy = f"(({x}=4 & {y}=5) | ({x}=3 & {y}=4))"
        moved = (
            f"(x'={x}) & (y'={y}) & (hit'=false)"
            f" & (gold'=((gold & !{comes_home[a]}) | ({x}=3 & {y}=5)))"
            f" & (gem'=((gem & !{comes_home[a]}) | ({x}=5 & {y}=4)))"
        )
        lines.append(f"[{a}] {inside} & !{enemy} -> {moved};")
        lines.append(f"[{a}] {inside} & {enemy} -> 9/10 : {moved} + 1/10 : {caught};")
    lines.append("endmodule")
    for good in "gold", "gem":
        need = f"need_{good}"
        lines += [f"module count_{good}", f"{need}:[0..{count}] init {count};"]
        for a, home in comes_home.items():
            lines.append(f"[{a}] true -> ({need}'=max(0, {need} - ({home} & {good} ? 1 : 0)));")
        lines.append("endmodule")
    earnings = (f"[{a}] {home} & gold : 1;" for a, home in comes_home.items())
    return "\n".join([*lines, 'rewards "rew_gold"', *earnings, "endrewards", ""])


BOILER = """mdp
// A heater that may be switched, a tank, and demand that comes in bursts.
formula burst = busy ? 0.613 : 0.027;
module boiler
  tank : [0..60] init 0;
  heat : [0..3] init 0;
  busy : bool init false;
  [stoke] true -> burst : (tank'=max(tank-2,0)) & (busy'=true)
    + (1-burst)*0.871 : (tank'=min(tank+heat,60)) & (heat'=min(heat+1,3)) & (busy'=false)
    + (1-burst)*0.129 : (busy'=false);
  [coast] true -> burst : (tank'=max(tank-2,0)) & (busy'=true)
    + (1-burst)*0.419 : (heat'=max(heat-1,0)) & (tank'=max(tank-1,0)) & (busy'=false)
    + (1-burst)*0.581 : (busy'=false);
endmodule
rewards "gas" [stoke] true : 1 + heat/2; endrewards
rewards "cold" tank<2 : 1; endrewards
"""
