"""An npm registry for a test host, and packages to put in it."""

import base64
import hashlib
import io
import json
import tarfile
import urllib.parse
from pathlib import Path

from servers import Request


class Registry:
    """Answers for `Network.http`. `url` is where clients find it."""

    def __init__(self, url: str):
        self.url = url
        self._pages: dict[str, bytes] = {}

    def publish(self, folder: Path) -> None:
        package = json.loads((folder / "package.json").read_text())
        name, version = package["name"], package["version"]
        # npm's lock file is incomplete if it names a package that the registry lacks.
        optional = package.get("optionalDependencies", {})
        package["optionalDependencies"] = {
            other: optional[other] for other in optional if other in self._pages}
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
            tar.add(folder, "package")
        digest = base64.b64encode(hashlib.sha512(archive.getvalue()).digest()).decode()
        path = f"{name}/-/{version}.tgz"
        package["dist"] = {"tarball": self.url + path, "integrity": f"sha512-{digest}"}
        self._pages[path] = archive.getvalue()
        self._pages[name] = json.dumps({"name": name, "dist-tags": {"latest": version},
                                        "versions": {version: package}}).encode()

    def __call__(self, request: Request) -> tuple[int, bytes]:
        # npm posts the list of packages, to ask for advisories.
        if request.method == "POST":
            return 200, b"{}"
        page = self._pages.get(urllib.parse.unquote(request.path[1:]))
        return (200, page) if page else (404, b"{}")
