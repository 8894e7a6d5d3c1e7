"""What the benchmarks share: a line for each figure, and whether all have met their targets."""
import statistics


def spread(values, digits):
    low, median, high = statistics.quantiles(values, n=4)
    return f"{median:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


class Figures:
    def __init__(self, title):
        print(f"\n{title}\n")
        self.missed = False

    def add(self, name, values, most, unit, digits=2, least=None):
        """The median of several values counts."""
        text = spread(values, digits) if len(values) > 1 else f"{values[0]:.{digits}f}"
        median = statistics.median(values)
        missed = (most is not None and median > most) or (least is not None and median < least)
        limit = "".join(f", at {word} {bound}" for word, bound in (("most", most), ("least", least))
                        if bound is not None)
        print(f"  {name:68}{text:>24} {unit}{limit}{': MISSED' * missed}", flush=True)
        self.missed |= missed
