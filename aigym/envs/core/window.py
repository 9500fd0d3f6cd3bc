"""The window of the `human` render mode."""

import numpy as np

from aigym.errors import require_extra


class Window:
    def __init__(self, frames_per_second: int) -> None:
        require_extra("play", "A window")
        import pygame

        self._pygame = pygame
        self._clock = pygame.time.Clock()
        self._frames_per_second = frames_per_second

    def show(self, picture: np.ndarray) -> None:
        pygame = self._pygame
        frame = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != frame.get_size():
            screen = pygame.display.set_mode(frame.get_size())
            pygame.display.set_caption("aigym")
        screen.blit(frame, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._frames_per_second)

    def close(self) -> None:
        self._pygame.display.quit()
