"""The `rule`, `rule-open` and `rule-transfer` tasks."""

import dataclasses

from aigym.envs.rule.settings import FORMS
from aigym.tasks.rule.display import rule_display
from aigym.tasks.rule.metrics import GLOSSARY, OPEN_GLOSSARY, rule_metrics
from aigym.tasks.rule.model import RuleModel
from aigym.tasks.rule.trials import RuleTrials
from aigym.tasks.rule.yardsticks import RuleOracle, proven_optimum, reference
from aigym.tasks.task import Task

RULE = Task(
    summary="Work out how the centre image tells which of three masked slots holds the answer",
    rewards="1 for each answer that is marked correct",
    oracle=RuleOracle,
    reference=reference,
    model=RuleModel.of,
    display=rule_display,
    forms=FORMS,
    trials=RuleTrials(),
    metrics=rule_metrics,
    glossary=GLOSSARY,
    proven_optimum=proven_optimum,
)
OPEN = dataclasses.replace(
    RULE,
    summary="A noisy rule that may read any slot, and changes without a signal",
    glossary=OPEN_GLOSSARY,
)
TRANSFER = dataclasses.replace(OPEN, summary="Train on rule, and play rule-open")
