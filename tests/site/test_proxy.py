"""Real nginx and Caddy, with the configs of the hosting page, and the site's own HTTPS."""

import csv
import re
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path
from random import Random

import httpx
import pytest
import trustme

from arena.runtime.programs.samples import sample
from tests.site.test_browser_play import Chromium, play_out
from tests.support.serving import eventually, serving
from tests.support.submitted import shell_bot
from tests.support.tools import arena, need_program
from tests.support.uploads import Student
from tests.support.zips import zipped

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

HOSTING = (Path(__file__).parents[2] / "docs/host/hosting.md").read_text(encoding="utf-8")
POOL = '[submissions]\n[pools.duel]\nrules = "classic,start_dice=2"\n'
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http { access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
scgi_temp_path t; %s }
"""
CADDY = "{\nadmin off\nauto_https off\nservers {\nprotocols h1 h2\n}\n}\n"


class Front:
    """A free port and a certificate, for whatever stands in front of the site."""

    def __init__(self, folder):
        self.folder, self.ca, self.pem = folder, folder / "ca.pem", folder / "site.pem"
        (authority := trustme.CA()).cert_pem.write_to_path(self.ca)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(self.pem)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.origin = f"https://localhost:{self.port}"

    def client(self):
        return httpx.Client(verify=ssl.create_default_context(cafile=self.ca), trust_env=False, timeout=60)

    def nginx(self, served, change=lambda text: text):
        text = change(documented("nginx")).replace("http://127.0.0.1:7655", served.web)
        text = re.sub(r"(ssl_certificate\w*) \S+;", rf"\1 {self.pem};", text)
        (self.folder / "nginx.conf").write_text(NGINX % text.replace("443", f"127.0.0.1:{self.port}", 1))
        return self._running(
            need_program("nginx", "/usr/sbin/nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"
        )

    def caddy(self, served):
        text = documented("caddy").replace("127.0.0.1:7655", served.web.removeprefix("http://"))
        text = text.replace("example.edu {", f"{self.origin} {{\nbind 127.0.0.1\ntls {self.pem} {self.pem}")
        (self.folder / "Caddyfile").write_text(CADDY + text)
        return self._running(need_program("caddy"), "run", "--config", "Caddyfile")

    @contextmanager
    def _running(self, *argv):
        with subprocess.Popen(argv, cwd=self.folder, env={"HOME": str(self.folder)}) as process:
            try:
                eventually(lambda: process.poll() is not None or self._listens())
                yield
            finally:
                process.terminate()

    def _listens(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))


def documented(language):
    return re.search(rf"```{language}\n(.*?)```", HOSTING, re.DOTALL)[1]


@pytest.fixture
def front(tmp_path):
    need_program("bwrap")
    return Front(tmp_path)


def crawl(client, url, origin):
    """Return every path that a page links to, having found that each is there and under the site's own."""
    root, seen, due = (
        url.removeprefix(origin),
        set(),
        [url.removeprefix(origin) + path for path in ("/", "/admin")],
    )
    while due:
        answer = client.get(origin + (path := due.pop()), follow_redirects=True)
        assert answer.status_code == 200, path
        is_page = answer.headers["content-type"].startswith("text/html") and "download" not in path
        for found in re.findall(r'(?:href|src)="(/[^"#]*)', answer.text) if is_page else ():
            assert found.startswith(f"{root}/"), (path, found)
            if (kind := re.sub(r"/matches/\w{12}|=[^&]*", "*", found)) not in seen:
                seen.add(kind)
                due.append(found.replace("&amp;", "&"))
    return seen


def send_form(page, **fields):
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)
    page.press(f"[name={name}]", "Enter")


def connect(front, url):
    done = arena("connect", url, "--ca", front.ca, "--name", "bob", "-n", 1, "--", sample("python"))
    assert done.returncode == 0, done.stderr


def test_everything_through_nginx_under_a_path(front, browser):
    url = f"{front.origin}/arena"
    with (
        serving(front.folder, config=f'public_url = "{url}"\n{POOL}', house=True, web=True) as served,
        front.nginx(served),
        browser.new_context(ignore_https_errors=True, reduced_motion="reduce") as context,
    ):
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.on("websocket", lambda ws: asked.append(ws.url.replace("ws", "http", 1)))
        page.goto(f"{url}/my")
        page.click("text=Sign up")
        send_form(page, account="ann", secret="correct-horse-battery", again="correct-horse-battery")
        page.set_input_files("[name=bot]", sample("python"))
        assert f"arena submit {url} bot.py" in page.text_content("main")
        page.click("button:text('Upload')")
        page.click("text=Play this bot", timeout=100_000)
        play_out(Chromium(page), Random(1))
        page.click("#to-replay")
        page.wait_for_selector("h1:has-text('ann@1')")
        page.goto(f"{url}/live")
        connect(front, url)
        page.wait_for_selector(".seat")
        assert [(cookie["path"].startswith("/arena"), cookie["secure"]) for cookie in context.cookies()] == [
            (True, True)
        ]
        (staff,) = csv.DictReader(
            arena("admin", "invite", "prof", "--staff", "--data", served.data).stdout.splitlines()
        )
        page.goto(f"{url}/my")
        page.click("button:text('Sign out')")
        page.goto(f"{url}/admin")
        send_form(page, account="prof", secret=staff["secret"])
        page.fill("form[action*='/announce?'] textarea", "The final is on **Friday**")
        page.click("form[action*='/announce?'] button")
        page.wait_for_selector("strong:text('Friday')")
        assert not [address for address in asked if not address.startswith(f"{url}/")]
        with front.client() as client:
            client.cookies = {cookie["name"]: cookie["value"] for cookie in context.cookies()}
            linked = crawl(client, url, front.origin)
        assert {"/arena/play", "/arena*", "/arena/admin/accounts/ann", "/arena/protocol"} <= linked


def test_a_bot_through_caddy_and_through_an_nginx_that_strips_the_path(front):
    url = f"{front.origin}/arena"
    with serving(front.folder, config=f'public_url = "{url}"\n{POOL}', house=True, web=True) as served:
        for proxy in (
            lambda: front.caddy(served),
            lambda: front.nginx(served, lambda text: text.replace(":7655;", ":7655/;")),
        ):
            with proxy(), front.client() as client:
                connect(front, url)
                assert f"arena connect {url} " in client.get(f"{url}/").text
                assert client.get(f"{url}/static/base.css").status_code == 200


def test_debians_stock_settings_with_no_public_url_and_nginxs_own_limits(front):
    def stock(text):
        headers = ["Host $host", "X-Forwarded-For $proxy_add_x_forwarded_for", "X-Forwarded-Proto $scheme"]
        settings = "proxy_pass http://127.0.0.1:7655; client_max_body_size 100k;"
        settings += "".join(f"proxy_set_header {header};" for header in headers)
        uploads = f"location /api/my/uploads/ {{ {settings} proxy_read_timeout 2s; }}"
        return re.sub(r"location .*", f"location / {{ {settings} }} {uploads} }}", text, flags=re.DOTALL)

    slow, large = front.folder / "slow.zip", front.folder / "large.py"
    slow.write_bytes(zipped({"build": "#!/bin/sh\nsleep 4", "run": f"#!/bin/bash\n{shell_bot()}"}))
    large.write_text("#" * 200_000)
    with (
        serving(front.folder, config=POOL, web=True) as served,
        front.nginx(served, stock),
        front.client() as client,
    ):
        eventually(lambda: client.get(f"{front.origin}/healthz").status_code == 200)
        ann = Student(front.origin, "ann", "correct-horse-battery")
        assert "client_max_body_size" in ann.run("submit", large, "--ca", front.ca).stderr
        assert "accepted as ann@1" in ann.run("submit", slow, "--ca", front.ca).stdout
        form, came_from = {"account": ann.name, "secret": ann.secret}, {"referer": f"{front.origin}/my"}
        for origin, status in (("https://elsewhere.example", 403), (front.origin, 303)):
            assert (
                client.post(f"{front.origin}/my/sign-in", data=form, headers={"origin": origin}).status_code
                == status
            )
        assert f"arena submit {front.origin} " in client.get(f"{front.origin}/my", headers=came_from).text
        assert "arena submit https://localhost " in client.get(f"{front.origin}/my").text
        assert (
            "may not pass WebSockets"
            in arena("connect", front.origin, "--ca", front.ca, "--", "house-odds").stderr
        )


def test_the_sites_own_https_carries_pages_and_bots(front):
    config = f'[tls]\nport = 0\ncert = "{front.pem}"\nweb = true\n[pools.duel]\n'
    with serving(front.folder, config=config, house=True, web=True) as served, front.client() as client:
        url = served.web.replace("127.0.0.1", "localhost")
        connect(front, url)
        assert f"arena connect {url} " in client.get(url).text
