"""The panels of the thesis' figures 3.3 and 4.9."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import signal

from aigym_agents.engine.neural import Responses

_THETA = (3, 5)
_ACTIVE = 0.2


def draw_responses(panels: Sequence[Any], responses: Responses, factor: int) -> None:
    """Four panels, for the units of one factor."""
    firing, potentials, spectrum, dopamine = panels
    rates, rate = responses.firing_rates[factor], responses.sampling_rate
    seconds = np.arange(len(rates)) / rate
    units = rates.reshape(len(rates), -1).T
    units = units[units.max(axis=1) > _ACTIVE]
    extent = (0, len(rates) / rate, len(units), 0)
    firing.imshow(units, cmap="Greys", aspect="auto", extent=extent, interpolation="nearest")
    firing.set(title="Firing rates", ylabel="active unit (by time, then state)")

    changes = responses.field_potentials(factor)
    potentials.plot(seconds, changes, linewidth=0.7)
    potentials.set(title="Local field potentials", ylabel="change in rate")

    frequencies, amplitude = responses.time_frequency(factor)
    spectrum.pcolormesh(seconds, frequencies, amplitude, cmap="magma", shading="gouraud")
    spectrum.set(title="Time and frequency", ylabel="Hz")
    # Beliefs sum to one, so their signed changes would average to nothing.
    mean = abs(changes).mean(axis=1)
    theta = signal.sosfiltfilt(signal.butter(2, _THETA, "bandpass", fs=rate, output="sos"), mean)
    for trace, style in ((mean, "w:"), (theta, "w-")):
        spectrum.plot(seconds, frequencies[-1] * (0.5 + 0.4 * trace / mean.max()), style, lw=1)

    dopamine.plot(seconds, responses.dopamine, color="black")
    dopamine.set(title="Dopamine", ylabel="8Δγ + γ/8")
    for panel in panels:
        panel.set(xlabel="seconds")
