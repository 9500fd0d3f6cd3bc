"""The language-model agent, against a stand-in server on the loopback address."""

import http.server
import json
import threading
from pathlib import Path

import numpy as np
import pytest

import aigym
from aigym_baselines.language import LanguageModel
from aigym_leaderboard.ranking import rank
from aigym_leaderboard.tables import board_table

TASK = "rule,trials=3"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"key": self.headers["Authorization"]})
        reply = self.server.reply(request["messages"])
        choices = [{"index": 0, "message": {"role": "assistant", "content": reply}}]
        body = json.dumps({"choices": choices}).encode()
        self.send_response(500 if reply is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def look_and_say(messages):
    """Reveals the centre, and then answers with whatever it shows."""
    shown = [word for word in ("tool", "house", "face") if f"? {word} ?" in messages[-1]["content"]]
    return f"Not reveal left. I say: ANSWER  {shown[0]}." if shown else "reveal centre"


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.reply = [], look_and_say
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def evaluate(server, **options):
    agent = LanguageModel("stand-in", server.url, retries=0, **options)
    return aigym.evaluate(agent, TASK, episodes=4, seed=1)


def test_it_gets_the_instructions_and_its_last_named_action_is_taken(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-server")
    result = evaluate(server, memory=2, temperature=0, extra_headers={"api-key": "secret"})
    assert result.agent_settings == {"model": "stand-in", "memory": 2, "temperature": 0}
    assert (result.lengths.tolist(), result.metrics["unanswered"]) == ([[6] * 4], 0)
    assert (result.repeatable, result.knowledge) == (False, "tailored")
    last = server.requests[-1]
    assert (len(server.requests), len(last["messages"]), last["temperature"]) == (24, 6, 0)
    assert "cues a hidden rule" in last["messages"][0]["content"]
    assert last["key"] == "Bearer none"


def test_episodes_run_concurrently(server):
    together = threading.Barrier(4, timeout=30)
    server.reply = lambda messages: (together.wait(), look_and_say(messages))[1]
    assert evaluate(server, concurrency=4).lengths.sum() == 24


def test_an_answer_that_names_no_action_is_counted_and_shown(server):
    server.reply = lambda messages: "<think>answer tool</think> I would rather not."
    result = evaluate(server)
    assert np.array_equal(result.episode_metrics["unanswered"], result.lengths)
    assert len(server.requests) == result.lengths.sum()  # none for episodes that have ended
    assert "named no action" in board_table(rank([result]).boards[0]).for_markdown()


def test_a_failure_of_the_server_loses_no_answer(server):
    whole = evaluate(server, concurrency=2)
    server.requests.clear()
    server.reply = lambda messages: look_and_say(messages) if len(server.requests) < 16 else None
    with pytest.raises(aigym.AgentError, match=r"server failed.*Run this again"):
        evaluate(server, concurrency=2)
    [kept] = Path("aigym-answers").iterdir()
    answered = len(kept.read_text().split("\n")) - 1
    server.reply = lambda messages: 7  # not of the protocol
    with pytest.raises(aigym.AgentError, match="server failed"):
        evaluate(server, concurrency=2)
    server.requests.clear()
    server.reply = look_and_say
    assert list(evaluate(server, concurrency=2).episodes()) == list(whole.episodes())
    assert (answered >= 14, len(server.requests), kept.exists()) == (True, 24 - answered, False)
