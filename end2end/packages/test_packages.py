"""What `cargo xtask dist` has made, installed outside the checkout. `cargo xtask dist --test` runs these."""

import contextlib
import functools
import hashlib
import io
import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from running_server import ROOT

PACKAGES = Path(os.environ["SIGHTLINE_TEST_PACKAGES"])
UV = os.environ["SIGHTLINE_TEST_UV"]
[WHEEL] = (it for it in PACKAGES.glob("*.whl") if "-any." not in it.name)
VERSION = WHEEL.name.split("-")[1]
NETWORK = {name: value for name, value in os.environ.items() if name.upper().endswith(("_PROXY", "CERT_FILE"))}
HIDE_POSTGRES = '[ ! -d /usr/lib/postgresql ] || mount -t tmpfs none /usr/lib/postgresql; exec "$@"'
# The inner namespace makes it an ordinary user again.
AS_A_NEWCOMER = ["unshare", "--map-root-user", "--mount", "sh", "-c", HIDE_POSTGRES, "sh"]
AS_A_NEWCOMER += ["unshare", "--map-user=1000", "--map-group=1000"]


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout.strip()


@pytest.fixture
def newcomer(make_home):
    """A user with the wheel, and with no Rust and no Postgres."""
    if not shutil.which("unshare") or subprocess.run([*AS_A_NEWCOMER, "true"], check=False).returncode:
        pytest.skip("it needs Linux with user namespaces")
    home = make_home()
    output(UV, "venv", "--quiet", "--python", sys.executable, home.home / "venv")
    output(UV, "pip", "install", "--quiet", "--no-index", "--python", home.home / "venv", WHEEL)
    programs = home.home / "venv/bin"
    (programs / "git").symlink_to(shutil.which("git"))
    home.binary = home.home / "as-a-newcomer"
    start = shlex.join([*AS_A_NEWCOMER, "env", f"PATH={programs}", "sightline"])
    home.binary.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
    home.binary.chmod(0o755)
    home.environment |= NETWORK
    return home


@contextlib.contextmanager
def at_a_terminal(home, answer):
    own_end, its_end = pty.openpty()
    os.write(own_end, answer)
    command = [home.binary, "--no-open"]
    with subprocess.Popen(
        command, env=home.environment, stdin=its_end, stderr=its_end, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server
        finally:
            server.terminate()
            os.close(own_end)
            os.close(its_end)


def test_a_newcomer_is_asked_gets_postgres_and_sees_their_sessions(newcomer, shop):
    logs = newcomer.home / ".claude/projects/shop"
    logs.mkdir(parents=True)
    log = (ROOT / "fixtures/claude-code.jsonl").read_text()
    (logs / "log.jsonl").write_text(log.replace("/home/dev/shop", str(shop)))
    assert "--install-postgres" in newcomer.run("--no-open").stderr
    with at_a_terminal(newcomer, b"n\n") as server:
        assert (server.wait(), list(newcomer.data.glob("programs*"))) == (2, [])
    with at_a_terminal(newcomer, b"\n") as server:
        link = server.stdout.readline().split()[-1]
        assert output("node", Path(__file__).with_name("first-page.mjs"), link) == "Add tax to the total."
    assert [it.name for it in newcomer.data.glob("programs*/*")] == ["postgresql-18"]
    assert newcomer.start().report("claude-story")["verdict"] == "red"


@pytest.mark.parametrize("fault", ["altered", "missing"])
def test_a_download_that_fails_or_is_altered_leaves_nothing(newcomer, tmp_path, fault):
    def package(program):
        index = {"name": "postgresql", "version": "18.0", "build": "0", "build_number": 0, "subdir": "noarch"}
        files = {"info/index.json": json.dumps(index), "info/files": "bin/initdb\n", "bin/initdb": program}
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:bz2") as archive:
            for name, text in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        return {**index, "depends": [], "sha256": hashlib.sha256(packed.getvalue()).hexdigest()}, packed.getvalue()

    for platform in ["linux-64", "linux-aarch64", "noarch"]:
        listed = {"postgresql-18.0-0.tar.bz2": package("the real one")[0]} if platform == "noarch" else {}
        (tmp_path / platform).mkdir()
        (tmp_path / platform / "repodata.json").write_text(json.dumps({"packages": listed}))
    if fault == "altered":
        (tmp_path / "noarch/postgresql-18.0-0.tar.bz2").write_bytes(package("another one")[1])
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as channel:
        threading.Thread(target=channel.serve_forever, daemon=True).start()
        newcomer.environment["NO_PROXY"] = "127.0.0.1"
        done = newcomer.run("--no-open", "--yes", conda_channel=f"http://127.0.0.1:{channel.server_port}")
        channel.shutdown()
    assert done.returncode == 2
    assert re.search("Postgres was not installed.*" + ("(hash|checksum)" if fault == "altered" else "404"), done.stderr)
    assert not list(newcomer.data.glob("programs*"))


def test_uvx_runs_the_wheel_and_warns_before_hooks_name_its_cache(make_home):
    home = make_home()
    uvx = [UV, "tool", "run", "--quiet", "--no-index", "--python", sys.executable, "--from", WHEEL, "sightline"]
    assert output(*uvx, "--version", env=home.environment) == f"sightline {VERSION}"
    connected = subprocess.run(
        [*uvx, "connect", "codex", "--write"], env=home.environment, capture_output=True, check=True
    )
    assert b"in a cache" in connected.stderr


@pytest.fixture
def unpacked(make_home):
    home, [archive] = make_home(), PACKAGES.glob("*.tar.gz")
    output("tar", "-xzf", archive, "-C", home.home)
    [home.binary] = home.home.glob("sightline-*/sightline")
    return home


def test_the_archive_needs_no_newer_glibc_and_no_other_library(unpacked, shop):
    home = unpacked
    assert "broken-call" in home.output("report", ROOT / "fixtures/codex.jsonl", "--repo", shop)
    if sys.platform == "linux":
        needs = output("readelf", "--dynamic", "--version-info", home.binary)
        assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)) <= 17
        assert all(
            re.match(r"(lib(c|m|dl|pthread|rt|util)\.|ld-)", it) for it in re.findall(r"library: \[(.+)\]", needs)
        )


@pytest.mark.skipif(sys.platform != "linux", reason="it is for Linux")
def test_the_deb_depends_on_postgres_and_git_and_serves(make_home):
    home, [deb] = make_home(), PACKAGES.glob("*.deb")
    assert output("dpkg-deb", "--field", deb, "Depends").startswith("git, postgresql")
    output("dpkg-deb", "--extract", deb, home.home / "root")
    home.binary = home.home / "root/usr/bin/sightline"
    assert home.start().get("/api/about")["version"] == VERSION


def test_the_sdk_installs_from_a_git_url_and_records(unpacked):
    home = unpacked
    output(sys.executable, "-m", "venv", home.home / "venv")
    output(home.home / "venv/bin/pip", "install", "--quiet", f"git+file://{ROOT}#subdirectory=sdk/python")
    program = "import sightline\nwith sightline.session('s') as it:\n    it.record('look', {}, 'done')"
    output(home.home / "venv/bin/python", "-c", program, env=home.start().environment, cwd=home.home)
    assert home.report("s")["tool_calls"] == 1
