"""Programs run wherever they are installed, and bring nothing else of home with them."""

import shutil
import time

import pytest

from agent_box.core.sandbox import Sandbox
from agent_box.core.sandbox.survey import survey
from agent_box_protocol.errors import BoxError
from tests.support.rpc import Refused

NVM = ".nvm/versions/node/v20.0.0"
UV_PYTHON = ".local/share/uv/python/cpython-3.12.1"
SECRETS = (
    ".ssh/id_ed25519",
    ".cargo/credentials.toml",
    ".local/share/keyrings/login",
    ".local/share/uv/credentials/credentials.toml",
    ".hermes/.env",
    "Documents/diary",
    "notes",
)
# Stands in for node and python: it needs its installation's lib, then runs the script with sh.
RUNTIME = '#!/bin/sh\nset -e\ncat "$(dirname "$(readlink -f "$0")")/../lib/{}"\n. "$1"\n'


@pytest.fixture
def runs(box, put, host):
    """Checks that a command works as on the host, and that no secret came along with it."""
    for name in SECRETS:
        put(name, "top-secret")
    search = "grep -rlsD skip top-secre[t] ~ 2>/dev/null; true"

    def check(argv, *folders, **params):
        path = ":".join([*(str(box.user_home / folder) for folder in folders), box.env["PATH"]])
        params["client_env"] = box.env | {"PATH": path}
        assert box.stdout(argv=argv.split(), **params) == host(argv, PATH=path) != ""
        assert len(host(search).split()) >= len(SECRETS)
        assert box.stdout(search, **params) == ""

    return check


@pytest.fixture
def nvm(put, link):
    put(f"{NVM}/bin/node", RUNTIME.format("runtime"))
    put(f"{NVM}/lib/runtime", "node ")
    put(f"{NVM}/etc/npmrc", "top-secret")
    put(f"{NVM}/lib/node_modules/stub/data", "stub")
    script = f"#!/usr/bin/env node\ncat ~/{NVM}/lib/node_modules/stub/data\n"
    put(f"{NVM}/lib/node_modules/stub/cli.js", script)
    link(f"{NVM}/bin/stub", "../lib/node_modules/stub/cli.js")


@pytest.fixture
def make_venv(box, put, link):
    """A venv on one of uv's Pythons, which it reaches through a link to the patch release."""
    put(f"{UV_PYTHON}/bin/python3.12", RUNTIME.format("python3.12/os.py"))
    put(f"{UV_PYTHON}/lib/python3.12/os.py", "python ")
    minor = link(".local/share/uv/python/cpython-3.12", "cpython-3.12.1")

    def make(folder, script="echo tool"):
        put(f"{folder}/pyvenv.cfg", f"home = {minor}/bin\n")
        python = link(f"{folder}/bin/python", minor / "bin/python3.12")
        return put(f"{folder}/bin/tool", f"#!{python}\n{script}\n")

    return make


@pytest.mark.fault(21)
def test_nvm(box, nvm, runs):
    runs("stub", f"{NVM}/bin")
    env = box.env | {"PATH": f"{box.user_home}/{NVM}/bin:/usr/bin"}
    assert box.finish(f"touch ~/{NVM}/lib/new", client_env=env)["state"] == "failed"


@pytest.mark.fault(19)
def test_a_service_with_a_bare_path_uses_the_clients_or_the_profiles(box, nvm):
    box.cli("status")
    path = {"PATH": f"{box.user_home}/{NVM}/bin:{box.env['PATH']}"}
    assert box.cli("run", "--", "stub", env=path).stdout == "node stub"

    box.cli("create", "work", "--type", "cc", env=path)
    no_path = {"HOME": box.env["HOME"]}
    assert box.stdout(argv=["stub"], profile="work", client_env=no_path) == "node stub"

    assert box.env["PATH"] in box.cli("run", "--", "stub", code=127).stderr


def test_fnm_reaches_node_through_a_link_outside_home(box, nvm, link, runs):
    runs("stub", link(box.root / "run/fnm/123", box.user_home / NVM) / "bin")


def test_a_uv_tool(make_venv, link, runs):
    link(".local/bin/tool", make_venv(".local/share/uv/tools/tool"))
    runs("tool")
    runs("env tool")


def test_the_projects_venv_need_not_be_on_path(make_venv, runs):
    make_venv("project/.venv")
    runs("env .venv/bin/tool")


def test_a_project_may_link_to_its_venv(make_venv, link, runs):
    link("project/.venv", make_venv(".virtualenvs/p").parent.parent)
    runs("tool", "project/.venv/bin")


def test_a_venvs_data_comes_along_but_not_a_project_around_it(box, make_venv, put, runs):
    make_venv("tools/env", "cat ~/tools/env/locales/en")
    put("tools/env/locales/en", "data")
    runs("tool", "tools/env/bin")
    make_venv("flat")
    put("flat/.env", "top-secret")
    runs("tool", "flat/bin")


def test_a_real_venv_under_tmp(box, host, runs):
    host(f"/usr/bin/python3 -m venv --without-pip {box.root}/venv")
    next(box.root.glob("venv/lib/*/site-packages")).joinpath("stub.py").write_text("print('stub')")
    runs("python -m stub", box.root / "venv/bin")


def test_an_editable_install(box, make_venv, put, link, runs):
    link(".local/bin/tool", make_venv("src/tool/.venv", "cat ~/src/tool/code.py"))
    put("src/tool/code.py", "code")
    put("src/tool/.env", "top-secret")
    info = "src/tool/.venv/lib/python3.12/site-packages/tool-1.dist-info"
    put(f"{info}/RECORD", "../../../bin/tool,sha256=,1\n")
    origin = f'{{"dir_info": {{"editable": true}}, "url": "file://{box.user_home}/src/tool"}}'
    put(f"{info}/direct_url.json", origin)
    runs("tool")
    put("src/tool/.venv/bin/tool", "#!/bin/sh\ncat ~/src/tool/.env")
    assert box.stdout(argv=["tool"]) == ""


def test_pyenv_shims(put, runs):
    put(".pyenv/shims/tool", '#!/usr/bin/env bash\nexec "$HOME/.pyenv/libexec/pyenv"\n')
    put(".pyenv/libexec/pyenv", "#!/bin/sh\ncat ~/.pyenv/versions/3.12/data\n")
    put(".pyenv/versions/3.12/data", "pyenv")
    runs("env tool", ".pyenv/shims")


def test_cargo_and_rustup(put, link, runs):
    put(".cargo/bin/rustup", "#!/bin/sh\ncat ~/.rustup/settings.toml\n")
    put(".rustup/settings.toml", "stable")
    link(".cargo/bin/cargo", "rustup")
    runs("cargo", ".cargo/bin")


def test_claudes_native_install(box, link, runs):
    program = box.user_home / ".local/share/claude/versions/2.1.0"
    program.parent.mkdir(parents=True)
    shutil.copy("/usr/bin/dash", program)
    link(".local/bin/claude", program)
    runs("claude -c pwd")


def test_another_projects_node_modules(put, link, runs):
    put("other/.env", "top-secret")
    put("other/node_modules/dependency/data", "dependency")
    script = put("other/node_modules/a/cli", "#!/bin/sh\ncat ~/other/node_modules/*/data\n")
    link("other/node_modules/.bin/tool", script)
    runs("tool", "other/node_modules/.bin")


def test_hermes_beneath_its_profile(box, make_venv, put, runs):
    tool = make_venv(".hermes/hermes-agent/venv", "cat ~/.hermes/hermes-agent/cli.py")
    put(".hermes/hermes-agent/cli.py", "hermes")
    put(".hermes/hermes-agent/.env", "top-secret")
    box.script("hermes", f'exec "{tool}" "$@"')
    box.cli("create", "work", "--type", "hermes")
    runs("hermes", profile="work")

    # A launch works in the profile's own folders, and so needs its mount point there.
    point = box.home / "profiles/work/dot-hermes/hermes-agent"
    point.symlink_to(box.root / "elsewhere")
    assert f"{point}, but a link" in box.cli("launch", "work", code=None).stderr
    assert not (box.root / "elsewhere").exists()


@pytest.mark.parametrize("folder", ["", "bin", ".local", ".local/share", "Documents", ".hermes"])
def test_a_careless_path_entry_shows_the_program_and_no_more(box, put, runs, folder):
    put(box.user_home / folder / "tool", "#!/bin/sh\necho tool\n")
    runs("tool", folder, "..", "/tmp", "/")


def test_relative_path_entries_mount_nothing(box, put):
    put("notes")
    put("project/tool", "#!/bin/sh\nls ..\n")
    env = box.env | {"PATH": ".:..::/usr/bin"}
    assert box.stdout(argv=["tool"], client_env=env) == "project\n"


@pytest.mark.parametrize("project", ["project", "earlier"])
@pytest.mark.parametrize("target", [".ssh", ".ssh/id_ed25519", "private/bin", "private/bin/deploy"])
@pytest.mark.parametrize(
    "planted", ["node_modules/.bin", "node_modules/.bin/x", ".venv/bin/python"]
)
def test_a_planted_link_brings_nothing_in(box, spec, put, link, project, target, planted):
    put(".ssh/id_ed25519").chmod(0o755)
    put("private/bin/deploy", "#!/bin/sh\n")
    put(f"{project}/.venv/pyvenv.cfg", f"home = {box.user_home}/.ssh\n")
    link(f"{project}/{planted}", box.user_home / target)
    folders = [f"{box.user_home}/{project}/{name}" for name in ("node_modules/.bin", ".venv/bin")]
    env = {"HOME": box.env["HOME"], "PATH": ":".join([*folders, "/usr/bin"])}
    shown = Sandbox(spec(env=env)).explain()["read"]
    assert [path for path in shown if ".ssh" in path or "/private" in path] == []


def test_a_planted_script_cannot_name_what_to_mount(box, spec, put, link):
    private = put("private/bin/deploy", "#!/bin/sh\n")
    for text in (f"#!{private}\n", f"#!/bin/sh\nexec {private}\n"):
        put("project/tool", text)
        assert "/private" not in str(Sandbox(spec("./tool")).explain()["read"])
    link("project/linked", private)
    with pytest.raises(BoxError, match="--ro"):
        Sandbox(spec("./linked"))


def test_a_windows_program_is_never_chosen(box, put):
    put("windows/bin/tool", "MZ").chmod(0o755)
    env = box.env | {"PATH": f"{box.user_home}/windows/bin:{box.env['PATH']}"}
    with pytest.raises(Refused, match="Windows program"):
        box.start(argv=["tool"], client_env=env)
    box.script("tool", "echo linux")
    assert box.stdout(argv=["tool"], client_env=env) == "linux\n"


def test_a_missing_interpreter_or_permission_is_named(box, spec):
    box.script("tool", "#!/usr/bin/env -S no-such-node --flag\n")
    with pytest.raises(BoxError, match="no-such-node") as missing:
        Sandbox(spec("tool"))
    assert (missing.value.kind, missing.value.data) == ("not_found", {"program": "no-such-node"})
    box.script("tool", "true").chmod(0o644)
    with pytest.raises(BoxError, match="not executable"):
        Sandbox(spec("tool"))


def test_certificates_come_alone(box, put):
    put("certs/key.pem")
    names = {"SSL_CERT_FILE": str(put("certs/ca.pem", "ca ")), "SSL_CERT_DIR": box.env["HOME"]}
    script = "cat $SSL_CERT_FILE; ls ~/certs"
    assert box.stdout(script, client_env=box.env | names, net="host") == "ca ca.pem\n"
    # On a private network, the user's certificates arrive inside the sandbox's own bundle.
    assert box.stdout("ls ~/certs || echo none", client_env=box.env | names) == "none\n"


def test_a_remembered_survey_is_dropped_when_the_disk_changes(box, spec, put, link):
    first, second = put("a/tool", "#!/bin/sh\n"), put("b/tool", "#!/bin/sh\n")
    tool = link(".local/bin/tool", first)

    def settled():
        deadline = time.monotonic() + 30
        while (facts := survey(spec())) is not survey(spec()):
            assert time.monotonic() < deadline
        return facts

    assert str(first) in settled().toolchains
    tool.unlink()
    tool.symlink_to(second)
    assert {str(first), str(second)} & set(survey(spec()).toolchains) == {str(second)}
    settled()
    put(".gitconfig", "[user]\nname = A\n")
    assert '"A"' in str(survey(spec()).setup.copies)
    settled()
    put(".gitconfig", "[user]\nname = B\n")
    assert '"B"' in str(survey(spec()).setup.copies)
