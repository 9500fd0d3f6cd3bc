"""The network of `rl2`."""

import torch
from torch import nn
from torch.nn import functional

from aigym_baselines.learners.recurrence import run_gru
from aigym_baselines.settings import RL2Settings

LONGEST_MEMORY = 100
"""Units start with time constants from one step to this many."""


class Network(nn.Module):
    """One-hot input → linear and ReLU → GRU → a hidden layer that also sees the embedding."""

    def __init__(self, inputs: int, actions: int, settings: RL2Settings) -> None:
        super().__init__()
        width = settings.width
        self.embed = nn.Linear(inputs, settings.embedding)
        self.gru = nn.GRU(settings.embedding, width)
        self.head = nn.Linear(settings.embedding + width, width)
        self.out = nn.Linear(width, actions + 1)
        self.intent = nn.Linear(actions, width)
        self.forecast = nn.Linear(width, inputs)

    @torch.no_grad()
    def initialise(self, columns: int, generator: torch.Generator) -> None:
        """`columns` is the number of ones in an input."""
        for name, parameter in self.named_parameters():
            if "bias" in name:
                parameter.zero_()
            else:
                nn.init.orthogonal_(parameter, generator=generator)
        self.embed.weight.normal_(0, columns**-0.5, generator=generator)
        self.out.weight.mul_(0.01)
        gru = self.gru.state_dict()
        for gate in (*gru["weight_ih_l0"].chunk(3), *gru["weight_hh_l0"].chunk(3)):
            nn.init.orthogonal_(gate, generator=generator)
        keep = gru["bias_hh_l0"].chunk(3)[1]
        keep.copy_(torch.linspace(0, 1, len(keep)) ** 2 * torch.tensor(LONGEST_MEMORY).log())

    def forward(
        self, inputs: torch.Tensor, index: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Runs over `inputs[index]`, where `index` is (steps, lanes). Returns the head's activity,
        which is (steps × lanes, width), and the last memory."""
        embedded = self.embed(inputs).relu_()
        memories = run_gru(self.gru, embedded, index, memory)
        direct, remembered = self.head.weight.split([self.gru.input_size, self.gru.hidden_size], 1)
        activity = functional.linear(embedded, direct, self.head.bias).index_select(
            0, index.flatten()
        )
        return activity.addmm_(memories.flatten(0, 1), remembered.T), memories[-1]

    def decide(self, activity: torch.Tensor) -> torch.Tensor:
        """The logit of each action, then the value."""
        return self.out(activity.relu())

    def predict(self, activity: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        """The logits of the next input, given one-hot actions. Only training uses this."""
        return self.forecast(self.intent(actions).add_(activity).relu_())
