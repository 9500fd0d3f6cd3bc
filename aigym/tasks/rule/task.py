"""The `rule` and `rule-open` tasks."""

from aigym.tasks.rule.display import rule_display
from aigym.tasks.rule.metrics import rule_metrics
from aigym.tasks.rule.model import RuleModel
from aigym.tasks.rule.yardsticks import RuleOracle, proven_optimum, reference
from aigym.tasks.task import Task

RULE = Task(
    summary="Work out how the centre image tells which of three masked slots holds the answer",
    oracle=RuleOracle,
    reference=reference,
    model=RuleModel.of,
    display=rule_display,
    metrics=rule_metrics,
    proven_optimum=proven_optimum,
)
