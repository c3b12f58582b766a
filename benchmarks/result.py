from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    what: str
    value: float
    unit: str
    # A figure with neither bound is shown for comparison.
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        target = ", ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)
        verdict = "" if not target else "ok" if self.met else "MISSED"
        return f"  {self.what:<68} {self.value:>8.2f} {self.unit:<4} {target:<26} {verdict}".rstrip()
