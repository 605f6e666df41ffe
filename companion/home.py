"""Where the project lives: its repository, and the addresses that follow from that.

The one setting is the environment variable COMPANION_REPOSITORY. Without it, the home is
wherever this copy came from. If that has no public address there is no home.
"""

import json
import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

SETTING = "COMPANION_REPOSITORY"
DISTRIBUTION = "bayes-companion"
COLAB_BRANCH = "colab-notebooks"  # .ci/notebooks puts the site's notebooks there

# Neither keeps a name or a token that stands before the host. Only a host that is known
# to serve the same path by both is taken from SSH to HTTPS.
PATH = r"((?:/\w[\w.-]*?)+)(?:\.git)?/?"
HTTPS = re.compile(rf"https://(?:[^/@]*@)?([\w.-]+(?::\d+)?){PATH}", re.ASCII)
SSH = re.compile(
    r"(?:ssh://)?git@(github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)[:/]"
)


@dataclass(frozen=True)
class Home:
    """A git repository and, if one is known, a commit of it that this copy is based on."""

    url: str
    commit: str = ""

    @property
    def package(self) -> str:
        """What pip installs."""
        return f"git+{self.url}" + f"@{self.commit}" * bool(self.commit)

    @property
    def on_github(self) -> str:
        """Its "owner/name", or "" on any other host."""
        found = re.fullmatch(r"https://github\.com/([^/]+/[^/]+)", self.url)
        return found[1] if found else ""

    def page(self, docname: str, heading: str = "") -> str:
        """A page such as "chapters/10_nuts" on GitHub Pages. Elsewhere it is ""."""
        if not self.on_github:
            return ""
        owner, name = self.on_github.split("/")
        host = f"{owner.lower()}.github.io"
        site = host if name.lower() == host else f"{host}/{name}"
        anchor = re.sub(r"^[\d-]+|-$", "", re.sub(r"[^a-z\d]+", "-", heading.lower()))
        return f"https://{site}/{docname}.html" + f"#{anchor}" * bool(anchor)

    def colab(self, docname: str) -> str:
        """That page's notebook in Colab, which reads only from GitHub."""
        path = f"{self.on_github}/blob/{COLAB_BRANCH}/{docname}.ipynb"
        return self.on_github and f"https://colab.research.google.com/github/{path}"


def find() -> Home | None:
    """The project's home. An empty setting says that it has none."""
    if (setting := os.environ.get(SETTING)) is None:
        return origin()
    if not setting:
        return None
    if not (url := web_address(setting)):
        raise ValueError(
            f"{SETTING} should be the address of a git repository, such as "
            "https://github.com/OWNER/NAME, or empty for none."
        )
    return known if (known := origin()) and known.url == url else Home(url)


def page(docname: str, heading: str = "") -> str:
    """A page's address on the site, or "". Feedback needs none, so this never raises."""
    with suppress(ValueError):
        if home := find():
            return home.page(docname, heading)
    return ""


def web_address(remote: str) -> str:
    """A git remote as an address that anyone may be shown, or "" if it has none."""
    found = HTTPS.fullmatch(SSH.sub(r"https://\1/", remote.strip()))
    return f"https://{found[1].lower()}{found[2]}" if found else ""


@cache
def origin() -> Home | None:
    """Where this copy came from: as a clone, as a wheel, or from pip's git+ address."""
    if ((folder := Path(__file__).resolve().parents[1]) / ".git").exists():
        return of_clone(folder)
    for installed in metadata.distributions(name=DISTRIBUTION):
        return of_installed(installed)
    return None


def of_installed(installed: metadata.Distribution) -> Home | None:
    for entry in installed.metadata.get_all("Project-URL", []):
        if entry.startswith("Repository,"):
            return _home(entry.removeprefix("Repository,"))
    source = json.loads(installed.read_text("direct_url.json") or "{}")
    if "vcs_info" in source:
        return _home(source["url"], source["vcs_info"]["commit_id"])
    if "dir_info" in source:
        from urllib.request import url2pathname  # slow to import

        return of_clone(Path(url2pathname(urlsplit(source["url"]).path)))
    return None


def of_clone(folder: Path) -> Home | None:
    """Its remote `origin`, and the last of its commits that the remote is known to have."""

    def git(*words: str) -> str:
        command = ["git", f"--git-dir={folder / '.git'}", *words]
        with suppress(OSError, ValueError, subprocess.CalledProcessError):
            return subprocess.check_output(command, stderr=subprocess.DEVNULL).decode()
        return ""

    if not (remote := git("config", "remote.origin.url")):
        return None
    theirs = git("rev-parse", "--remotes=origin").split()
    return _home(remote, git("merge-base", "HEAD", *theirs).strip())


def _home(remote: str, commit: str = "") -> Home | None:
    return Home(url, commit) if (url := web_address(remote)) else None
