"""Elementary functions of Vectors, each good to a few units in the last place in either precision.

The C library's take one number at a time. These reduce the argument to a small range and sum a series there,
longer for float64. A result too small for a normal number is zero, since subnormal arithmetic is slow.
"""

from math import factorial, log, pi

from neurograph.engine.vector import Vector, at_least, at_most, fma, polynomial, where, where_rarely

# ln 2 in two parts. The first is so short that its product with any exponent is exact.
LN2_HIGH = {32: 0.693359375, 64: 0.6931471803691238}
LN2_LOW = {32: -2.1219444005469057e-4, 64: 1.9082149292705877e-10}

# π in three parts, each the rounded remainder of those before it.
PI_PARTS = {
    32: (3.1415927410125732, -8.742277657347586e-08, -3.4302490200117637e-15),
    64: (3.141592653589793, 1.2246467991473532e-16, -2.9947698097183397e-33),
}

# Lambert's continued fraction for tanh r, cut short: r times one polynomial in r², over another.
TANH_FRACTION = {32: ((15, 1), (15, 6)), 64: ((1, 4 / 33, 1 / 495), (1, 5 / 11, 2 / 99, 1 / 10395))}

# (a + 1)·Φ(−a)·exp(a²/2) as a polynomial in t = (a − 4)/(a + 4), for a up to 15 and up to 39: mpmath.chebyfit.
# fmt: off
NORMAL_TAIL = {
    32: (0.472053206, -0.096703468, 0.0139996366, 0.0286000328, -0.0321978154, 0.0179394495, -0.00500214085,
         -0.000299918761, 0.000690844856, -6.67371849e-05, -7.43745442e-05),
    64: (0.47205320650984467, -0.09670347732652537, 0.013999634724429484, 0.028600364053505536,
         -0.03219783742831323, 0.017936097481063274, -0.005002378585987421, -0.0002856231172674321,
         0.0006948970458933204, -9.443010932300517e-05, -8.785278100423642e-05, 2.1249416709821007e-05,
         1.362512870208532e-05, -3.430553944494517e-06, -2.608039199565658e-06, 4.02096637961752e-07,
         5.432100827612577e-07, 2.8055596826956697e-09, -1.0111129755671242e-07, -1.888137725703163e-08,
         1.134064999612679e-08, 4.347202324981508e-09, 1.9844072305621602e-10),
}
# fmt: on


def _terms(x: Vector, single: int, double: int) -> range:
    return range(single if x.precision.bits == 32 else double)


def _nearest_integer(x: Vector) -> Vector:
    """Adding 1.5·2^mantissa pushes the fraction out of the number."""
    shift = 1.5 * 2.0**x.precision.nmant
    return (x + shift) - shift


def _power_of_two(x: Vector, factor: float, less: int = 0) -> tuple[Vector, Vector]:
    """n, the integer nearest to factor·x, and 2 to the power of n − `less`."""
    precision = x.precision
    shift = 1.5 * 2.0**precision.nmant + (precision.maxexp - 1 - less)  # leaves the biased exponent in the low bits
    shifted = x * factor + shift
    exponent = x.builder.shl(shifted.bits, shifted.bits.type([int(precision.nmant)] * x.width))
    return shifted - shift, x.from_bits(exponent)


def _exp_parts(x: Vector) -> tuple[Vector, Vector]:
    """(s, m) such that eˣ = s·(1 + m), with s a power of two."""
    n, s = _power_of_two(x, 1 / log(2))
    r = x - n * LN2_HIGH[x.precision.bits] - n * LN2_LOW[x.precision.bits]
    return s, r + r * r * polynomial(r, [1 / factorial(i + 2) for i in _terms(x, 6, 12)])


def exp(x: Vector) -> Vector:
    """eˣ, for x ≤ 0."""
    lowest = log(x.precision.tiny) + 1
    s, m = _exp_parts(at_least(x, lowest))
    return where(x < lowest, 0, s * m + s)


def expm1(x: Vector) -> Vector:
    """eˣ − 1, accurate near zero. It levels off beyond ±40, where the 1 or the eˣ no longer counts."""
    s, m = _exp_parts(at_most(at_least(x, -40), 40))
    return s * m + (s - 1)


def tanh(x: Vector) -> Vector:
    """With e²ˣ = s·e²ʳ and tanh r = p/q, tanh x = (u + p) / (u + q), where u = (p + q)·(s − 1)/2."""
    size = at_most(abs(x), 20)
    n, half_s = _power_of_two(size, 2 / log(2), less=1)
    r = size - n * (log(2) / 2)  # its error grows with n, but matters less and less
    odd, even = TANH_FRACTION[x.precision.bits]
    p, q = r * polynomial(r * r, odd), polynomial(r * r, even)
    m, both = half_s - 0.5, p + q
    return (fma(m, both, p) / fma(m, both, q)).call("copysign", x)


def exp_minus_square(x: Vector, factor: float = 1) -> Vector:
    """exp(−factor·x²) for a power of two `factor`. The exponential would magnify x²'s rounding, so that is kept."""
    x = at_most(abs(x), 64)
    square = fma(x, x, 0)
    lost = fma(x, x, -square)
    rough = exp(square * -factor)
    return rough - rough * (lost * factor)


def log1p(x: Vector) -> Vector:
    """ln(1 + x), for x ≥ 0."""
    precision, builder = x.precision, x.builder
    mantissa = x.bits.type([int(precision.nmant)] * x.width)
    u = 1 + x
    exponent = builder.ashr(builder.sub(u.bits, x.like(0.5**0.5).bits), mantissa)
    f = x.from_bits(builder.sub(u.bits, builder.shl(exponent, mantissa))) - 1  # u = 2ⁿ·(1 + f), with f small
    n = x.wrap(builder.sitofp(exponent, x.value.type))
    s = f / (2 + f)  # ln(1 + f) = 2·atanh(s), and 2s = f − f·s
    rest = s * s * polynomial(s * s, [2 / (2 * i + 3) for i in _terms(x, 4, 10)])
    lost = (x - (u - 1)) / u
    return n * log(2) + (f - (s * (f - rest) - lost))


def normal_cdf(x: Vector) -> tuple[Vector, Vector]:
    """The standard normal distribution's Φ(x), and its density."""
    a = at_most(abs(x), 15 if x.precision.bits == 32 else 39)
    bell = exp_minus_square(a, 0.5)
    tail = polynomial((a - 4) / (a + 4), NORMAL_TAIL[x.precision.bits]) / (a + 1) * bell
    return where(x < 0, tail, 1 - tail), bell * (2 * pi) ** -0.5


def sin(x: Vector, quarter_turns: int = 0) -> Vector:
    """sin(x), or cos(x) with one quarter turn."""
    n = _nearest_integer(x * (1 / pi) + quarter_turns / 2)
    r = x
    for part in PI_PARTS[x.precision.bits]:
        r = fma(n - quarter_turns / 2, -part, r)
    series = [(-1) ** (i + 1) / factorial(2 * i + 3) for i in _terms(x, 6, 10)]
    sine = r + r * (r * r) * polynomial(r * r, series)
    odd = abs(n - 2 * _nearest_integer(n * 0.5)) > 0.5
    too_far = abs(x) > 4 * float(x.precision.eps) ** -0.5  # for three parts of π
    return where_rarely(too_far, lambda: x.call("cos" if quarter_turns else "sin"), where(odd, -sine, sine))
