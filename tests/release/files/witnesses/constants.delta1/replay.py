from fractions import Fraction

S, A, H, eps, delta, zeta = 4, 2, 2, Fraction(1, 10), Fraction(1, 10), Fraction(1, 4)
eps3 = zeta * eps / 20  # Appendix A
eps1, eps2 = eps3 / (10 * H), eps3 * zeta / (40 * H**2)
appendix, section = (delta * e / (16 * S**2 * A * H**3) for e in (eps2, eps1))
print("δ₁ in Appendix A:", appendix, "and in Section 4.2:", section)
assert section / appendix == Fraction("32") != 1
