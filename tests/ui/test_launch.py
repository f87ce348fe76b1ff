"""Starting the lab on an awkward machine, and who gets in."""

import json
import math
import re
import sys
import urllib.request
from pathlib import Path

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.server import Server, free_port
from s2s.cli import main
from s2s.ui import sign_in
from tests.ui.browsing import framed, reload

PASSWORD = "clé 7"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """`gradio app.py`, with few open files, dead proxies, and settings that were meant for other programs."""
    keras = tmp_path_factory.mktemp("keras")
    (keras / "keras.json").write_text(json.dumps({"floatx": "float64", "epsilon": 1}))
    command = (Path(sys.executable).with_name("gradio"), "app.py", "--", "--password", PASSWORD)
    with Server(
        command=("sh", "-c", 'ulimit -Sn 256; exec "$@"', "sh", *command),
        S2S_WORKERS=1,
        S2S_PASSWORD="outranked",
        KERAS_HOME=keras,
        MPLBACKEND="a-backend-of-another-kernel",
        http_proxy=f"http://127.0.0.1:{free_port()}",
        no_proxy="",
    ) as server:
        [server.lab] = psutil.Process(server.process.pid).children()
        yield server
        server.lab.terminate()  # the `gradio` command does not pass this on
        server.process.wait(60)
        assert "Traceback" not in server.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows another process's limits")
def test_the_limit_on_open_files_is_raised(awkward):
    soft, hard = awkward.lab.rlimit(psutil.RLIMIT_NOFILE)
    assert soft >= min(hard, 2048)


def test_a_password_guards_every_route_and_programs_give_it_by_basic(awkward):
    with httpx.Client(base_url=awkward.url, trust_env=False) as client:
        for path in ("/", "/config", "/lab/download/0", "/gradio_api/queue/data?session_hash=0"):
            assert client.get(path).status_code == client.get(path, auth=("any", "cle 7")).status_code == 401
        for wrong in ({}, {"X-Lab-Key": "0" * 64}, {"Authorization": "Basic ?"}):
            assert client.post("/lab/upload/pairs", content=b"a,b", headers=wrong).status_code == 401
        assert client.get("/", auth=("any", "outranked")).status_code == 401
        assert client.get("/config", auth=("any", PASSWORD)).status_code == 200
        assert "www-authenticate" not in client.get("/", headers={"Accept-Language": "en"}).headers
    # urllib sends a password only after a challenge.
    basic = urllib.request.HTTPBasicAuthHandler(urllib.request.HTTPPasswordMgrWithDefaultRealm())
    basic.add_password(None, awkward.url, "any", PASSWORD)
    with urllib.request.build_opener(urllib.request.ProxyHandler({}), basic).open(awkward.url) as reply:
        assert reply.status == 200


def sign_in_with(frame, password):
    frame.get_by_label("Password").fill(password)
    frame.get_by_role("button", name="Sign in").click()


def test_signing_in_training_and_reloading_work_in_a_frame_with_no_cookies_or_storage(chromium, awkward):
    address, challenges = f"{awkward.url}/?tab=lesson", []
    context = chromium.new_context()
    context.on("response", lambda reply: challenges.append(reply.headers.get("www-authenticate")))
    with context, framed(context, address) as frame:
        sign_in_with(frame, "chalk")
        expect(frame.get_by_role("alert")).to_have_text("That is not the password.")
        sign_in_with(frame, "cle\N{COMBINING ACUTE ACCENT} 7 ")
        expect(frame.get_by_role("tab", name="Lesson")).to_have_attribute("aria-selected", "true")
        assert frame.url == address
        frame.get_by_role("tab", name="Train").click()
        frame.get_by_role("button", name="Train", exact=True).click()
        expect(frame.locator("body")).to_contain_text("Finished")
        reload(frame)
        expect(frame.locator("body")).to_contain_text("Finished")
        assert not any(challenges)


def test_a_second_tab_is_signed_in_already_and_a_stale_key_is_not(chromium, awkward):
    with chromium.new_context() as context:
        (first := context.new_page()).goto(awkward.url)
        first.evaluate("localStorage.setItem('seq2seq-lab-key', 'stale')")
        first.reload()
        sign_in_with(first, PASSWORD)
        first.wait_for_function("window.lab")
        first.close()
        (second := context.new_page()).goto(awkward.url)
        expect(second.get_by_role("tab", name="Train")).to_be_visible()


def test_a_guesser_is_slowed_and_those_signed_in_are_not(awkward):
    beside = {"X-Forwarded-For": "192.0.2.1"}  # as a tunnel on this machine names its callers
    with httpx.Client(base_url=awkward.url, headers=beside, trust_env=False) as client:
        key = client.post("/lab/sign-in", auth=("", PASSWORD)).json()["key"]
        for number in range(1000):
            try:
                if client.post("/lab/sign-in", auth=("", str(number)), timeout=0.05).status_code == 429:
                    break
            except httpx.TimeoutException:  # held back, and not waited for
                continue
        else:
            pytest.fail("every guess was answered")
        assert client.get("/config", headers={"X-Lab-Key": key}).status_code == 200
        assert client.get("/config", auth=("", PASSWORD), headers={"X-Forwarded-For": "192.0.2.2"}).is_success


def test_a_class_behind_one_address_gets_in_beside_a_tireless_guesser():
    guesses, now, answered = sign_in.Guesses(), 0.0, 0
    assert not any(guesses.wait("school", right, now) for _ in range(30) for right in (False, False, True))
    while now < 600:
        now, answered = now + guesses.wait("school", False, now) + 0.001, answered + 1
        assert guesses.wait("school", True, now) <= 2
    assert 600 < answered < 700
    assert math.inf in [guesses.wait("school", False, now) for _ in range(40)]
    assert guesses.wait("school", True, now) == math.inf  # or the reply would tell a guesser
    assert guesses.wait("school", True, now + 60) == 0


def test_a_key_lasts_through_a_restart_but_not_a_new_password_or_home(tmp_path):
    key = sign_in.key_for("chalk", tmp_path)
    assert key == sign_in.key_for("chalk", tmp_path)
    assert key not in (sign_in.key_for("slate", tmp_path), sign_in.key_for("chalk", tmp_path / "other"))


def test_an_empty_password_is_refused_rather_than_leaving_the_lab_open(capsys):
    assert main(["serve", "--password", ""]) == 2
    assert "The password is empty" in capsys.readouterr().err


SHARING = """
import os, sys
from gradio import networking
from s2s.cli import main

def tunnel(host, port, *_):
    print("tunnel to", host, port, "with no_proxy", os.environ["no_proxy"])
    return "http://made-up.invalid"

def no_tunnel(*_):
    raise RuntimeError("No answer.\\nA long log follows.")

networking.url_ok = lambda _: False  # as on a machine that is too busy to answer in time
networking.setup_tunnel = no_tunnel
print("status", main(["serve", "--share", "--port", sys.argv[1]]))
networking.setup_tunnel = tunnel
main(["serve", "--share"])
"""


def test_sharing_makes_up_a_password_and_says_when_it_fails():
    command = (sys.executable, "-c", SHARING, str(free_port()))
    with Server(command=command, S2S_WORKERS=1, no_proxy="as-it-was") as server:
        log = server.log.read_text()
        assert "gave no public address (No answer): check" in log and "status 2" in log
        assert f"tunnel to 127.0.0.1 {server.port} with no_proxy as-it-was" in log
        assert "Its public address is https://made-up.invalid" in log
        [password] = re.findall(r"Its password is (\S{12,})", log)
        with httpx.Client(base_url=server.url, trust_env=False) as client:
            assert client.get("/").status_code == 401
            assert client.get("/", auth=("any", password)).status_code == 200
