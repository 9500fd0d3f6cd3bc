"""On a GPU, a step of a small network is mostly launch overhead. A CUDA graph removes it."""

from collections.abc import Callable

import torch

WARM_UP_CALLS = 2


class Runner:
    """Queues a learner's work on its device, on a CUDA stream of its own where there is one."""

    def __init__(self, device: torch.device) -> None:
        self.stream = torch.cuda.Stream(device) if device.type == "cuda" else None

    def active(self) -> torch.cuda.StreamContext:
        return torch.cuda.stream(self.stream)

    def host_tensor(self, *shape: int, dtype: torch.dtype) -> torch.Tensor:
        """Memory that a graph can copy to and from."""
        return torch.zeros(shape, dtype=dtype, pin_memory=self.stream is not None)

    def captured(self, function: Callable[[], None]) -> Callable[[], None]:
        """`function` must keep to fixed tensors. Capturing it also runs it."""
        if self.stream is None:
            return function
        for _ in range(WARM_UP_CALLS):
            function()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.stream):
            function()
        return graph.replay

    def wait(self) -> None:
        if self.stream is not None:
            self.stream.synchronize()
