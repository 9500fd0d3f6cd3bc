"""A language model as an agent, through any server that speaks OpenAI's chat protocol."""

import concurrent.futures
import contextlib
import copy
import json
import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from aigym.errors import UsageError, require_extra
from aigym.harness.storage.plain import digest
from aigym.settings import checked
from aigym.tasks.briefing import Briefing

require_extra("llm", "aigym_baselines.language")

import openai  # noqa: E402

KEPT_ANSWERS = Path("aigym-answers")
FORMAT = 1
_MAY_HOLD_KEYS = "extra_headers", "extra_query"
_THOUGHTS = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)


class LanguageModel:
    """Reads the text form, with the instructions that a person gets, and names an action.

    An answer that names none is counted in the metric `unanswered`, and a random action stands in.
    Until a run ends, its answers are kept in `aigym-answers/`, so that the same evaluation goes on
    from there after a failure.

    Args:
        model: its name on the server.
        base_url: such as `http://127.0.0.1:8000/v1`. By default, `OPENAI_BASE_URL` or OpenAI's.
        api_key: by default, `OPENAI_API_KEY` for the default server, and none for any other.
        concurrency: how many episodes are played at once.
        memory: how many earlier steps each prompt holds. By default, the whole episode.
        retries: of a failed request, with growing waits.
        **request: further fields of each request, such as `temperature` or `max_tokens`.
    """

    observation = "text"
    tailored = True  # the instructions were written for the task
    repeatable = False

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        concurrency: int = 8,
        memory: int | None = None,
        retries: int = 4,
        **request: Any,
    ) -> None:
        self.__name__ = model
        self.batched = checked("concurrency", concurrency, int, (1, 256))
        memory = memory if memory is None else checked("memory", memory, int, (0, 10**9))
        shown = {name: value for name, value in request.items() if name not in _MAY_HOLD_KEYS}
        self.settings: dict[str, Any] = {"model": model, "memory": memory, **shown}
        self._request = {"model": model, **request}
        # The key for one service must not go to another.
        key = api_key or (None if base_url else os.environ.get("OPENAI_API_KEY")) or "none"
        self._connection: dict[str, Any] = {
            "base_url": base_url,
            "api_key": key,
            "max_retries": retries,
        }

    def __call__(self, briefing: Briefing) -> Self:
        agent = copy.copy(self)
        agent._prepare(briefing)
        return agent

    def _prepare(self, briefing: Briefing) -> None:
        self._client = openai.OpenAI(**self._connection)
        self._names = [name.casefold() for name in briefing.action_names]
        longest_first = sorted(self._names, key=len, reverse=True)
        self._named = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, longest_first))})(?!\w)")
        self._system = (
            f"{briefing.instructions} An episode lasts at most {briefing.horizon:,} steps. "
            f"At each step, end your reply with one of these actions: {', '.join(self._names)}."
        )
        whose = [
            str(self._client.base_url),
            repr(self.settings),
            briefing.task,
            self._system,
            briefing.run,
        ]
        self._file, self._lock = KEPT_ANSWERS / f"{digest([FORMAT, whose])}.jsonl", threading.Lock()
        self._answers: dict[str, int | None] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else ():
            with contextlib.suppress(ValueError):  # a line that a kill cut short
                self._answers |= json.loads(line)

    def run_ended(self) -> None:
        """No later evaluation may be served old answers."""
        self._answers.clear()
        self._file.unlink(missing_ok=True)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)

    def reset(self, observations: Sequence[str], rngs: Sequence[np.random.Generator]) -> None:
        self._rngs, self._ended = rngs, np.zeros(len(rngs), bool)
        self._chats = [[{"role": "user", "content": seen}] for seen in observations]
        self._keys = [
            digest([rng.random(), seen]) for rng, seen in zip(rngs, observations, strict=True)
        ]
        self._unanswered = np.zeros(len(rngs))

    def lanes_ended(self, mask: np.ndarray) -> None:
        self._ended = mask

    def act(self) -> np.ndarray:
        playing, actions = np.flatnonzero(~self._ended).tolist(), np.zeros(len(self._rngs), int)
        with concurrent.futures.ThreadPoolExecutor(len(playing)) as pool:
            answers = list(pool.map(self._answer, playing))
        for lane, answer in zip(playing, answers, strict=True):
            self._unanswered[lane] += answer is None
            actions[lane] = (
                self._rngs[lane].integers(len(self._names)) if answer is None else answer
            )
        return actions

    def _answer(self, lane: int) -> int | None:
        """The last action that the reply names."""
        key, chat, memory = self._keys[lane], self._chats[lane], self.settings["memory"]
        if key not in self._answers:
            recent = chat if memory is None else chat[-2 * memory - 1 :]
            messages: Any = [{"role": "system", "content": self._system}, *recent]
            try:
                answer = self._client.chat.completions.create(messages=messages, **self._request)
                reply = _THOUGHTS.sub("", answer.choices[0].message.content or "")
            except Exception as error:  # a reply that is not of the protocol fails in many ways
                raise UsageError(
                    f"The server failed: {error!r:.200}. Its answers so far are in {self._file}. "
                    "Run this again to go on."
                ) from None
            named = self._named.findall(" ".join(reply.casefold().split()))
            self._answers[key] = self._names.index(named[-1]) if named else None
            KEPT_ANSWERS.mkdir(exist_ok=True)
            with self._lock, self._file.open("a") as file:
                file.write("\n" + json.dumps({key: self._answers[key]}))
        return self._answers[key]

    def observe(
        self, actions: np.ndarray, observations: Sequence[str], rewards: np.ndarray
    ) -> None:
        for lane in np.flatnonzero(~self._ended).tolist():
            step = self._names[actions[lane]], f"reward: {rewards[lane]:g}\n{observations[lane]}"
            self._chats[lane] += [
                {"role": "assistant", "content": step[0]},
                {"role": "user", "content": step[1]},
            ]
            self._keys[lane] = digest([self._keys[lane], step])

    def episode_metrics(self) -> dict[str, np.ndarray]:
        return {"unanswered": self._unanswered}
