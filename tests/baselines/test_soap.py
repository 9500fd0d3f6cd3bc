import pytest
import torch

from aigym_baselines.learners import soap
from aigym_baselines.learners.soap import Soap


def after(gradients, rate=0.1):
    parameter = torch.zeros_like(gradients[0])
    optimiser = Soap([parameter], lr=rate)
    for gradient in gradients:
        parameter.grad = gradient
        optimiser.step()
    return parameter


def rotation(size):
    return torch.linalg.qr(torch.randn(size, size, dtype=float))[0]


@pytest.mark.parametrize("shape", [(6,), (4, 5)])
def test_with_no_side_turned_it_is_adam(shape, monkeypatch):
    monkeypatch.setattr(soap, "LONGEST_SIDE", 3)
    torch.manual_seed(0)
    gradients = [torch.randn(shape).sign() * (1 + torch.rand(shape) / 9) for _ in range(30)]
    expected = torch.zeros(shape)
    adam = torch.optim.Adam([expected], 0.1, (soap.MOMENTUM, soap.MEMORY), soap.EPSILON)
    for expected.grad in gradients:
        adam.step()
    torch.testing.assert_close(after(gradients), expected, rtol=0, atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_turning_the_gradients_turns_the_path(seed):
    """Adam lacks this property, which is the point of the method."""
    torch.manual_seed(seed)
    gradients, left, right = torch.randn(45, 5, 5, dtype=float), rotation(5), rotation(5)
    turned = after(left @ gradients @ right)
    torch.testing.assert_close(turned, left @ after(gradients) @ right)


def test_the_first_step_is_the_nearest_orthogonal_matrix_to_the_gradient():
    torch.manual_seed(0)
    left, right = rotation(4), rotation(4)
    gradient = left @ torch.diag(torch.arange(1, 5, dtype=float)) @ right
    torch.testing.assert_close(after([gradient], rate=1), -left @ right, rtol=0, atol=1e-5)


def test_a_gradient_of_zero_moves_nothing():
    assert not after(torch.zeros(25, 3, 4)).any()


def test_the_axes_follow_the_gradients():
    """After a long run of one gradient, each step is again its nearest orthogonal matrix."""
    torch.manual_seed(0)
    sizes = torch.diag(torch.arange(1, 4, dtype=float))
    left, right = rotation(3), rotation(3)
    gradients = [rotation(3) @ sizes @ rotation(3)] * 5 + [left @ sizes @ right] * 1500
    step = after(gradients, rate=1) - after(gradients[:-1], rate=1)
    torch.testing.assert_close(step, -left @ right, rtol=0, atol=0.05)


def test_no_step_exceeds_the_rate():
    """Adam's would, when a long calm ends."""
    gradients = [torch.zeros(1)] * 300 + [torch.ones(1)] * 10
    assert after(gradients, rate=1).item() == pytest.approx(-10, abs=0.05)
