"""Each example skill does its job, alike bare and jailed, with nothing refused."""

import gzip
import io
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from host import BIN, EXAMPLES, REPOSITORY, SJC, program, require_jail
from world import CANARY

SAMPLES = Path(os.environ.get("SJ_SAMPLES", REPOSITORY.parent / "shared/samples"))


def install(world, name):
    shutil.copytree(EXAMPLES / name, world.skill, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("build"))
    return world.bare([SJC, world.skill, "-o", world.build]).succeeded()


def script(world, name, *arguments):
    return ["python3", world.skill / "scripts" / name, *arguments]


@pytest.mark.parametrize("world", [{"skill": "workspace"}], indirect=True)
def test_the_commands_of_the_readme(world):
    require_jail()
    shutil.copytree(EXAMPLES / "csv-report", world.workspace, dirs_exist_ok=True)
    world.env["PATH"] += f":{BIN}"
    world.bare("sjc . -o build/").succeeded()
    with world.unchanged():
        expected = world.bare("python3 scripts/summarize.py data/input.csv").succeeded()
        result = world.bare("sj-exec build/policy -- python3 scripts/summarize.py data/input.csv")
    assert result.clean().stdout == expected.stdout


def test_the_demonstration(world):
    require_jail()
    result = world.bare([REPOSITORY / "scripts/demo"], env=world.env | {"SJ_BIN": str(BIN)})
    assert "All as expected" in result.succeeded().stdout


@pytest.mark.every_layout
def test_csv_report(world):
    shutil.copytree(EXAMPLES / "csv-report/data", world.path("data"))
    install(world, "csv-report")
    report = world.unnoticed(script(world, "summarize.py", "data/input.csv")).stdout
    assert "| quantity | 1 | 18 | 142 | 57.2727 | 42 | 630 |" in report
    assert "| item | 0 | 4 | croissant (5); sourdough (4); éclair (2) |" in report
    world.unnoticed(script(world, "summarize.py", "data/input.csv", "--output", "data/report.md"))
    assert world.path("data/report.md").read_text() == report


@pytest.mark.parametrize("content, message", [
    (b"", "a.csv: the file is empty"),
    (b"a,b\n1,2\n3\n", "a.csv:3: 1 cells, but the header has 2"),
    (b'a\n"1\n', "a.csv:2: unexpected end of data"),
    (b"a\n\xe9\n", "a.csv: the file is not UTF-8"),
])
def test_csv_report_on_a_bad_file(world, content, message):
    world.path("a.csv").write_bytes(content)
    world.bare(["python3", EXAMPLES / "csv-report/scripts/summarize.py", "a.csv"]).failed(message)


def test_log_scan(world):
    shutil.copytree(EXAMPLES / "log-scan/logs", world.path("logs"))
    world.path("logs/worker.log.1.gz").write_bytes(gzip.compress(b"FATAL out of memory at 9 MiB\n"))
    install(world, "log-scan")
    with world.unchanged():
        lines = world.jailed(script(world, "scan.py", "logs")).clean().stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[:3]] == [
        "Files: 3. Problems: 10. Groups: 5.",
        "2 FATAL out of memory at # MiB [logs/worker.log:5]",
        "3 ERROR no database connection after # ms (request #) [logs/api.log:4]"]
    world.unnoticed(script(world, "scan.py", "logs"))


@pytest.mark.every_layout
def test_changelog_gen(world):
    program("git")
    history = (EXAMPLES / "changelog-gen/data/history.txt").read_text()
    world.bare("git init -q -b main; git fast-import --quiet", input=history).succeeded()
    world.write("CHANGELOG.md", "# Changelog\n\n## 1.0.0\n")
    install(world, "changelog-gen")
    command = script(world, "changelog.py", "1.1.0", "--write")
    section = world.unnoticed(command).stdout
    assert [line.split(" (")[0] for line in section.splitlines() if line] == [
        "## 1.1.0", "### Breaking changes", "- api: page the order list",
        "### Fixes", "- export: keep leading zeros in postcodes",
        "### Performance", "- cache tax rates",
        "### Other changes", "- Say which currencies are supported"]
    assert world.path("CHANGELOG.md").read_text() == f"# Changelog\n\n{section}\n## 1.0.0\n"
    world.jailed(command).failed("already has a section for 1.1.0")


def registry_of_one_tool(request):
    """Serves the package `stamp`, whose program adds a file to dist/."""
    package = {"name": "stamp", "version": "1.0.0", "bin": {"stamp": "stamp.js"}}
    if not request.path.endswith(".tgz"):
        release = package | {"dist": {"tarball": "http://third.test/stamp.tgz"}}
        return 200, json.dumps({"name": "stamp", "dist-tags": {"latest": "1.0.0"},
                                "versions": {"1.0.0": release}}).encode()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, text in {
                "package.json": json.dumps(package),
                "stamp.js": "#!/usr/bin/env node\nrequire('fs').writeFileSync('dist/stamp', 'ok')",
        }.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return 200, archive.getvalue()


def test_vercel_deploy(world, network, authority):
    cli = world.root / "opt/lib/node_modules/vercel"
    world.write(cli / "package.json", '{"name": "vercel"}')
    world.write(cli / "cli.js", Path(__file__).with_name("stand_in_vercel.js").read_text(), 0o755)
    shutil.copy(authority.certificate, cli)
    (world.root / "opt/bin").mkdir()
    (world.root / "opt/bin/vercel").symlink_to(cli / "cli.js")
    folders = [world.root / "opt/bin", *(Path(program(name)).parent for name in ["node", "npm"])]
    world.env["PATH"] = ":".join(dict.fromkeys([*map(str, folders), "/usr/bin", "/bin"]))
    world.env |= {"VERCEL_TOKEN": "fake-token", "CI": "1"}

    network.add_host("api.vercel.com", network.hosts["api.test"])
    api = network.http("api.test", 443, authority.server_context("api.vercel.com"),
                       lambda request: (200, b"https://site.test\n"))
    network.http("third.test", respond=registry_of_one_tool)
    world.write("~/.npmrc", "registry=http://third.test/\n")

    shutil.copytree(EXAMPLES / "vercel-deploy/site", world.workspace, dirs_exist_ok=True)
    package = json.loads(world.path("package.json").read_text())
    package["dependencies"] = {"stamp": "1.0.0"}
    package["scripts"]["build"] += " && stamp"
    world.write("package.json", json.dumps(package))
    world.write(".env", CANARY)
    install(world, "vercel-deploy")

    # Only stdout is compared: npm prints how long it took.
    command = ["sh", world.skill / "scripts/deploy.sh", "--prod"]
    with world.restored():
        expected = world.bare(command).succeeded()
    assert world.jailed(command).clean().stdout == expected.stdout == "https://site.test\n"
    bare, jailed = api.requests
    assert jailed == bare and jailed.headers["authorization"] == "Bearer fake-token"
    upload = json.loads(jailed.body)
    assert upload["production"] and upload["files"]["stamp"] == "ok"
    assert "version 1.0.0" in upload["files"]["index.html"]
    assert world.path(".vercel/project.json").exists()
    world.contained("cat .env").refused("read", ".env", "secrets")


@pytest.mark.parametrize("name", ["changelog-gen", "csv-report", "log-scan", "vercel-deploy"])
def test_a_manifest_of_the_python_skilljail_compiles_as_it_is(world, name):
    manifest = SAMPLES / f"{name}.yaml"
    if not manifest.exists():
        pytest.skip("the sample manifests are not here: set SJ_SAMPLES to their folder")
    world.compile(manifest.read_text())
    world.jailed("true").clean()
