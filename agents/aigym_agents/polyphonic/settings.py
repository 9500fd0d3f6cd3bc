"""The polyphonic agent's settings."""

import dataclasses
from collections.abc import Sequence

from aigym.errors import UsageError
from aigym.settings import Settings, setting
from aigym_agents.polyphonic.voices import VOICES, Voice

MAX_VOICES = 64
MAX_HORIZON = 48
_SHARE = (0, 1)


@dataclasses.dataclass(frozen=True)
class PolyphonicSettings(Settings):
    voices: tuple[Voice, ...] = setting(VOICES, "The voices, each with its row of the template")
    horizon: int = setting(4, "Steps in a policy", limits=(1, MAX_HORIZON))
    precision: float = setting(2.0, "β, of each voice's policy posterior", limits=(0, 1000))
    smoothing: float = setting(0.4, "How fast voice weights follow the mode", limits=_SHARE)
    floor: float = setting(0.05, "The least voice weight, before renormalising", limits=_SHARE)
    retention: float = setting(0.998, "λ: what hazard beliefs keep each step", limits=_SHARE)
    set_point: float = setting(0.4, "The share of battery below which it costs", limits=_SHARE)
    reserve: float = setting(13 / 60, "The share to have left at a charger", limits=_SHARE)
    exclusion: float = setting(100.0, "The cost of a step on a known threat", limits=(0, 10**6))
    hazard_threshold: float = setting(0.25, "A belief above it is a known threat", limits=_SHARE)
    reset_threshold: float = setting(0.6, "So is reset memory above this", limits=_SHARE)
    reset_memory: bool = setting(True, "Whether a hit leaves a fading memory")
    suspicion: float = setting(0.25, "The least belief beside a hit", limits=_SHARE)
    modes: bool = setting(True, "False: always pursue the goal, and weigh all modes alike")
    persistence: int = setting(6, "Steps for which a detour's subgoal holds", limits=(1, 10**6))
    latch: float = setting(0.85, "Recharge holds until this share of battery", limits=_SHARE)
    path_aware: bool = setting(True, "Whether distance maps respect walls")
    aversion: float = setting(0.0, "A route pays 1 - aversion ln(1 - p) a cell", limits=(0, 1000))
    foresight: bool = setting(False, "Whether to recharge for the whole trip to the goal")

    def __post_init__(self) -> None:
        super().__post_init__()
        voices = tuple(self.voices) if isinstance(self.voices, Sequence) else ()
        if not 0 < len(voices) <= MAX_VOICES or not all(isinstance(v, Voice) for v in voices):
            raise UsageError(f"voices must be a list of 1 to {MAX_VOICES} Voice objects.")
        object.__setattr__(self, "voices", voices)
