"""What a user asks of `train`."""

from collections.abc import Collection
from dataclasses import dataclass

from plainfit._data.parameters import check_choice, check_flag, check_integer, check_number
from plainfit.workflow.choices import CRITERIA, MODELS, TASKS


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `plainfit.train`, but for the tables and how to read them."""

    target: str
    model: str | None = None
    task: str | None = None
    features: Collection[str] = ()
    drop: Collection[str] = ()
    weight: str | None = None
    time: str | None = None
    group: str | None = None
    metric: str | None = None
    positive: object = None
    cost_fp: float | None = None
    cost_fn: float | None = None
    log_target: bool = False
    seed: int = 0
    explain: bool = False
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_choice("model", self.model, (None, *MODELS))
        check_choice("task", self.task, (None, *TASKS))
        check_choice("metric", self.metric, (None, *CRITERIA))
        check_flag("log_target", self.log_target)
        check_flag("explain", self.explain)
        check_integer("seed", self.seed, at_least=0)
        for name in ("cost_fp", "cost_fn"):
            if (cost := getattr(self, name)) is not None:
                check_number(name, cost, above=0)

    @property
    def roles(self) -> dict[str, str | None]:
        """The columns that say how rows count and belong together."""
        return {"weight": self.weight, "time": self.time, "group": self.group}

    @property
    def costs(self) -> tuple[float, float] | tuple[None, None]:
        """Of a false positive and a false negative. If only one is given, the other is 1."""
        if self.cost_fp is None and self.cost_fn is None:
            return None, None
        return float(self.cost_fp or 1), float(self.cost_fn or 1)
