"""The `rule` and `rule-open` tasks."""

from aigym.tasks.rule.model import RuleModel
from aigym.tasks.rule.task import RULE

__all__ = ["RULE", "RuleModel"]
