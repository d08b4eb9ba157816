"""95% intervals for what training rows say about a rate or a mean."""

import numpy as np

from gaintree.arrays import Floats

_Z = 1.959963984540054


def frequency_scale(weight: float, rows: float) -> float:
    """What turns sample weights into counts: 1, unless they average below 1 and so cannot be frequencies."""
    return max(1.0, rows / weight)


def rate_interval(rate: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Wilson's score interval. NaN where the rate is."""
    with np.errstate(invalid="ignore"):
        centre = (count * rate + _Z**2 / 2) / (count + _Z**2)
        reach = _Z * np.sqrt(count * rate * (1 - rate) + _Z**2 / 4) / (count + _Z**2)
    return np.where(rate <= 0, 0.0, centre - reach), np.where(rate >= 1, 1.0, centre + reach)


def mean_interval(mean: Floats, variance: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Student's interval, from the variance about the mean. NaN for fewer than two rows."""
    from scipy.special import stdtrit

    freedom = np.where(count >= 2, count - 1, np.nan)
    reach = stdtrit(freedom, 0.975) * np.sqrt(variance / freedom)
    return mean - reach, mean + reach
