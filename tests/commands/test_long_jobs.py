"""A description that never ends, on a server on loopback."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
import requests
import uvicorn

from abivirnet import RatedCaption
from abivirnet.server import app, jobs


@pytest.fixture
def server(monkeypatch):
    began, ended = threading.Event(), threading.Event()

    def endless(captioner, video, advance):
        began.set()
        try:
            for step in range(6000):  # so that a fault fails the test, and does not hang it
                advance(min(step, 50), 100)
                time.sleep(0.01)
        finally:
            ended.set()

    monkeypatch.setattr(app, "describe_video", endless)
    monkeypatch.setattr(jobs, "_REPORT_SECONDS", 0.05)
    captioner = SimpleNamespace(rate=lambda video: RatedCaption("a dog", 0.5))
    routes = app.make_app(captioner, 10_000, 4, lambda: running.should_exit)
    running = uvicorn.Server(uvicorn.Config(routes, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        address = listener.getsockname()
        stopped = thread.submit(running.run, [listener])
        yield SimpleNamespace(address=address, began=began, ended=ended, running=running, stopped=stopped)
        running.should_exit = True


def post(server, route):
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        url = "http://{}:{}".format(*server.address) + route
        return session.post(url, files={"video": b"video"}, stream=True, timeout=30)


def test_a_caption_is_answered_meanwhile_and_stopping_ends_the_description(server):
    with post(server, "/describe?progress=true") as long:
        lines = map(json.loads, long.iter_lines())
        assert {"seconds": 50, "length": 100} in lines
        assert post(server, "/caption").json() == {"caption": "a dog", "confidence": 0.5, "warnings": []}
        assert not server.ended.is_set()
        server.running.should_exit = True
        assert "server is stopping" in list(lines)[-1]["detail"]
    server.stopped.result(30)


@pytest.mark.parametrize("route", ["/describe", "/describe?progress=true"])
def test_it_ends_when_its_client_leaves(server, route, caplog):
    form = requests.Request("POST", "http://localhost", files={"video": b"video"}).prepare()
    connection = HTTPConnection(*server.address)
    connection.request("POST", route, form.body, form.headers)
    assert server.began.wait(30)
    if "progress" in route:
        connection.getresponse().close()
    connection.close()
    assert server.ended.wait(30)
    assert post(server, "/caption").ok and "Traceback" not in caplog.text
