"""`abivirnet serve` in a process of its own, on loopback, with the demo's model."""

import asyncio
import errno
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
import requests
from fastapi import HTTPException

import abivirnet
from abivirnet.cli import main
from abivirnet.server import limits
from abivirnet.server.app import make_app
from tests.browsing import NAME
from tests.support import ROOT, write_video

QUEUE = 7


@pytest.fixture(scope="module")
def server(demo_run, tmp_path_factory):
    model, uploads = demo_run[0] / "runs/demo", tmp_path_factory.mktemp("uploads")
    command = [sys.executable, "-m", "abivirnet", "serve", "--model", model, "--port", "0"]
    command += ["--max-upload-mb", "0.1", "--max-queue", str(QUEUE), "--allow-host", "captions.test"]
    environment = os.environ | {"TMPDIR": str(uploads), "PYTHONPATH": str(ROOT)}
    command += ["--library", tmp_path_factory.mktemp("library")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            found = next(filter(None, (re.search(r"http://(127\.0\.0\.1):(\d+)", line) for line in process.stderr)))
            videos = sorted((demo_run[0] / "cache/demo/videos").iterdir())[:6]
            yield SimpleNamespace(url=found[0], address=found.groups(), model=model, uploads=uploads, videos=videos)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 0


def ask(server, route, method="POST", **options):
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        return session.request(method, server.url + route, timeout=60, **options)


def test_eight_clients_get_the_commands_captions_or_the_cause_and_nothing_is_kept(server):
    captioner = abivirnet.VideoCaptioner(server.model)
    cases = [(video.read_bytes(), 200, captioner.rate(video)._asdict() | {"warnings": []}) for video in server.videos]
    cases.append((b"", 422, {"detail": "The upload is empty (0 bytes). Copy or download it again."}))
    before = set(server.uploads.rglob("*"))
    with ThreadPoolExecutor(8) as clients:
        answers = clients.map(lambda case: ask(server, "/caption", files={"video": ("../x.mp4", case[0])}), cases * 5)
        assert [(answer.status_code, answer.json()) for answer in answers] == [case[1:] for case in cases * 5]
    assert set(server.uploads.rglob("*")) == before


def test_describe_gives_the_commands_cues(server):
    (cues,) = abivirnet.describe(server.videos[0], model=server.model).values()
    answer = ask(server, "/describe", files={"video": server.videos[0].read_bytes()}).json()
    assert answer["cues"] == [{key: vars(cue)[key] for key in ("start", "end", "text", "confidence")} for cue in cues]
    assert "cannot be read" in ask(server, "/describe", files={"video": b"no video"}).json()["detail"]


def test_a_video_that_is_cut_short_comes_back_with_the_warning(server):
    whole = write_video("long.mkv", 200).read_bytes()
    answer = ask(server, "/caption", files={"video": whole[: len(whole) // 2]}).json()
    assert answer["warnings"][0].startswith("The upload is damaged or cut short")


@pytest.mark.parametrize("way", ["data", "json", "params"])
def test_a_path_is_not_taken(server, way):
    answer = ask(server, "/caption", **{way: {"video": str(server.videos[0])}})
    assert answer.status_code == 422 and "curl -F" in answer.json()["detail"]


def test_a_bare_body_is_told_how_to_upload(server):
    as_curl_sends_it = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = ask(server, "/caption", data=b"a&" * 2000, headers=as_curl_sends_it)
    assert answer.status_code == 422 and "curl -F" in answer.json()["detail"]


FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FORM_START = b'--b\r\nContent-Disposition: form-data; name="video"; filename="a"\r\n\r\n'


def test_an_upload_past_the_limit_is_refused_with_or_without_a_stated_length(server):
    sizes = [ask(server, "/caption", files={"video": bytes(size)}).status_code for size in (100_000, 100_001, 200_000)]
    assert sizes == [422, 413, 413]
    assert ask(server, "/caption", data=iter([FORM_START, bytes(200_000)]), headers=FORM).status_code == 413


def test_a_full_queue_is_refused_until_it_drains_and_health_still_answers(server):
    def comes_to(status):
        return any(ask(server, "/caption").status_code == status or time.sleep(0.05) for _ in range(200))

    stalled = [HTTPConnection(*server.address) for _ in range(QUEUE + 1)]
    for connection in stalled:
        connection.request("POST", "/caption", FORM_START, FORM | {"Content-Length": "9999"})
    assert comes_to(503) and ask(server, "/health", "GET").json()["status"] == "ok"
    for connection in stalled:
        connection.close()
    assert comes_to(422)


def test_an_upload_that_trickles_is_refused(monkeypatch):
    async def a_byte():
        await asyncio.sleep(0.01)
        return {"type": "http.request", "body": b"x", "more_body": True}

    async def reads_a_hundred(scope, receive, send):
        for _ in range(100):
            await receive()

    monkeypatch.setattr(limits, "_LONGEST_PAUSE", 0.2)
    with pytest.raises(HTTPException, match="408"):
        asyncio.run(
            limits.Limits(reads_a_hundred, 1000, 1, lambda: False)(
                {"type": "http", "method": "POST", "headers": []}, a_byte, None
            )
        )


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("127.0.0.1:{}", "http://127.0.0.1:{}", 200),
        ("LocalHost:{}", "http://localhost:{}", 200),
        ("[::1]:{}", None, 200),
        ("captions.test", "https://captions.test", 200),
        ("127.0.0.1:{}", "https://captions.test", 200),
        ("127.0.0.1:{}", "https://other.test", 403),
        ("127.0.0.1:{}", "http://127.0.0.1:1", 403),
        ("127.0.0.1:{}", "null", 403),
        ("other.test:{}", "http://other.test:{}", 403),
        ("localhost.other.test", None, 403),
        ("[", None, 403),
    ],
)
def test_only_its_own_names_and_pages_are_answered(server, host, origin, status):
    given = {"Host": host, "Origin": origin}
    headers = {name: value.format(server.address[1]) for name, value in given.items() if value}
    assert (
        ask(server, "/caption", files={"video": server.videos[0].read_bytes()}, headers=headers).status_code == status
    )
    assert ask(server, "/", "GET", headers=headers).status_code == status


@pytest.mark.parametrize("writer", ["tempfile.SpooledTemporaryFile.write", "shutil.copyfileobj"])
def test_a_full_disk_is_the_servers_fault(writer, monkeypatch):
    def no_room(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    async def upload():
        return {"type": "http.request", "body": FORM_START + b"video\r\n--b--\r\n"}

    async def keep(message):
        sent.append(message)

    sent = []
    monkeypatch.setattr(writer, no_room)
    headers = [(b"content-type", FORM["Content-Type"].encode())]
    scope = {"type": "http", "method": "POST", "path": "/caption", "headers": headers, "query_string": b""}
    asyncio.run(make_app(None, 1000, 1, lambda: False)(scope, upload, keep))
    assert sent[0]["status"] == 507 and b"No space left" in sent[1]["body"]


@pytest.mark.parametrize(("used_as", "status"), [("document", 200), ("iframe", 403), ("video", 403)])
def test_another_site_may_link_to_it_but_not_embed_it(server, used_as, status):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": used_as}
    assert ask(server, "/", "GET", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("flags", "is_shown"),
    [("", True), ("--allow-host proxy.test", False), ("--allow-host p.test --library mine", True)],
)
def test_the_default_library_is_not_shown_to_other_machines(flags, is_shown, demo_run, monkeypatch):
    routes = []
    monkeypatch.setattr("uvicorn.Server.run", lambda server, _: routes.extend(server.config.app.openapi()["paths"]))
    assert main(["serve", "--port", "0", "--model", str(demo_run[0] / "runs/demo"), *flags.split()]) == 0
    assert ("/find" in routes) == is_shown


def test_the_routes_are_listed(server):
    assert set(ask(server, "/openapi.json", "GET").json()["paths"]) == {"/caption", "/describe", "/find", "/health"}


def test_the_front_page_shows_the_cues_of_a_dropped_video_or_why_there_are_none(server, browser):
    (cues,) = abivirnet.describe(server.videos[0], model=server.model).values()
    browser.visit(server.url)
    drop = """const files = new DataTransfer();
        for (const [name, bytes] of arguments) files.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent('drop', {dataTransfer: files, bubbles: true}))"""
    browser.run(drop, [NAME, [1, 2, 3]], ["big.mp4", 100_001], ["clip.mp4", list(server.videos[0].read_bytes())])
    browser.wait_for(lambda: browser.texts(".text"))
    assert browser.texts(".text") == [cue.text for cue in cues] and browser.all(".cue img")
    browser.wait_for(lambda: "Ready: clip.mp4" in browser.notices)
    unreadable, large = (next(one for one in browser.notices if name in one) for name in (".webm", "big.mp4"))
    assert "It cannot be read as video" in unreadable and "over the limit of 0.1 MB" in large
    browser.click(".cue")
    browser.wait_for(lambda: browser.player("currentTime") > 0.1)
    assert browser.accessibility_faults() == []


def test_a_port_in_use_and_a_missing_extra_are_named(server, monkeypatch, capsys):
    assert main(["serve", "--port", server.address[1]]) == 1 and "Change --host or --port" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["serve"]) == 1 and ".[serve]" in capsys.readouterr().err
