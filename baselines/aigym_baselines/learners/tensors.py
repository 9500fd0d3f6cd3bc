"""Between torch objects and named arrays."""

from collections.abc import Mapping

import torch

from aigym.errors import UsageError
from aigym_baselines.storage import Arrays


def checked_device(name: str) -> torch.device:
    try:
        return torch.ones(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UsageError(f"Device {name!r} cannot be used: {cause}") from None


def as_float16(layers: Mapping[str, torch.nn.Module]) -> Arrays:
    tensors = torch.nn.ModuleDict(layers).state_dict()
    return {name: tensor.cpu().half().numpy() for name, tensor in tensors.items()}


def training_state(network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> Arrays:
    tensors = {}
    for name, parameter in network.named_parameters():
        tensors[name] = parameter
        for moment, tensor in optimiser.state.get(parameter, {}).items():
            tensors[f"{name}/{moment}"] = tensor
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


@torch.no_grad()
def restore_training_state(
    network: torch.nn.Module, optimiser: torch.optim.Optimizer, state: Arrays
) -> None:
    for name, parameter in network.named_parameters():
        parameter.copy_(torch.tensor(state[name]))
        for key, array in state.items():
            owner, _, moment = key.partition("/")
            if owner == name and moment:
                optimiser.state[parameter][moment] = torch.tensor(array, device=parameter.device)
