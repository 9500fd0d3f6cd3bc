"""The `hazard-team` task, apart from the others because it loads PettingZoo."""

import dataclasses

from aigym.envs.hazard.team import HazardTeam
from aigym.tasks.hazard.task import HAZARD

TEAM = dataclasses.replace(
    HAZARD,
    summary="Three players on one hazard grid, who share their cues and compete for chargers",
    game=HazardTeam,
)
