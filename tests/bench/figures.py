"""What the benchmarks share: a line for each figure, and whether all have met their targets."""
import statistics


def spread(values, digits):
    low, median, high = statistics.quantiles(values, n=4)
    return f"{median:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


class Figures:
    def __init__(self, title):
        print(f"\n{title}\n")
        self.missed = False

    def add(self, name, values, most, unit, digits=2):
        """The median of several values counts."""
        text = spread(values, digits) if len(values) > 1 else f"{values[0]:.{digits}f}"
        missed = most is not None and statistics.median(values) > most
        limit = "" if most is None else f", at most {most}{': MISSED' * missed}"
        print(f"  {name:58}{text:>24} {unit}{limit}", flush=True)
        self.missed |= missed
