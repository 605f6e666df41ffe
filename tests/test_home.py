"""Where the project lives. No address here is ever visited."""

import json
import subprocess
from importlib.metadata import Distribution

import numpy as np
import pytest

from companion import content, home, judge
from companion.grading.feedback.render import as_html
from companion.home import Home

URL = "https://github.com/owner/name"


def git(folder, *words):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    command = ["git", "-C", folder, *who, "-c", "commit.gpgsign=false", *words]
    return subprocess.check_output(command, text=True).strip()


@pytest.fixture
def clone(tmp_path):
    git(tmp_path, "init", "--quiet", "my clone")
    git(tmp_path / "my clone", "commit", "--allow-empty", "-m", "First")
    return tmp_path / "my clone"


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        (f"{URL}.git\n", URL),
        (f"{URL}/", URL),
        ("git@github.com:owner/name.git", URL),
        ("ssh://git@github.com/owner/name", URL),
        ("https://me:token@GitHub.com/owner/name.git", URL),
        ("https://example.org:8443/a/b/c.d.git", "https://example.org:8443/a/b/c.d"),
        ("git@example.org:owner/name.git", ""),
        ("/srv/git/name.git", ""),
        ("file:///srv/git/name", ""),
        (f'{URL}"); print("', ""),
        (f"{URL}?token=1", ""),
    ],
)
def test_a_remote_gives_an_address_without_secrets_or_none(remote, address):
    assert home.web_address(remote) == address


def test_a_clone_knows_its_remote_and_the_last_commit_that_is_there(clone):
    assert home.of_clone(clone) is None
    git(clone, "remote", "add", "origin", "git@github.com:owner/name.git")
    assert home.of_clone(clone).package == f"git+{URL}"
    pushed = git(clone, "rev-parse", "HEAD")
    git(clone, "update-ref", "refs/remotes/origin/main", pushed)
    git(clone, "commit", "--allow-empty", "-m", "Not pushed")
    assert home.of_clone(clone).package == f"git+{URL}@{pushed}"
    (clone / "inner").mkdir()
    assert (
        home.of_clone(clone / "inner") is None
    )  # another project's remote is not ours


def test_an_installed_package_knows_where_pip_found_it(clone, tmp_path):
    def installed_from(**source):
        (tmp_path / "METADATA").write_text("Name: bayes-companion\n")
        (tmp_path / "direct_url.json").write_text(json.dumps(source))
        return home.of_installed(Distribution.at(tmp_path))

    git(clone, "remote", "add", "origin", URL)
    assert installed_from(url=URL, vcs_info={"commit_id": "abc"}) == Home(URL, "abc")
    assert installed_from(url=clone.as_uri(), dir_info={}) == Home(URL)
    assert installed_from(url=f"{URL}/a.whl", archive_info={}) is None


def test_the_setting_overrules_the_remote(monkeypatch):
    monkeypatch.setattr(home, "origin", lambda: Home(URL, "abc"))
    assert home.find() is None  # the tests set it to empty
    monkeypatch.setenv(home.SETTING, f"{URL}2")
    assert home.find() == Home(f"{URL}2")
    monkeypatch.setenv(home.SETTING, "owner/name")
    with pytest.raises(ValueError, match="COMPANION_REPOSITORY should be"):
        home.find()
    assert home.page("index") == ""
    monkeypatch.delenv(home.SETTING)
    assert home.find() == Home(URL, "abc")


def test_only_github_has_a_known_site_and_colab():
    own = Home("https://github.com/Owner/owner.github.io")
    assert own.page("index") == "https://owner.github.io/index.html"
    elsewhere = Home("https://example.org/owner/name")
    assert elsewhere.page("index") == elsewhere.colab("index") == ""


def test_feedback_links_to_the_site_unless_a_workbook_is_at_hand(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    verdict = judge("log_power_curve", lambda age, a, b: a + b * np.asarray(age))
    assert "href" not in as_html(verdict)
    monkeypatch.setenv(home.SETTING, URL)
    site = "https://owner.github.io/name/chapters/01_twenty_fossils.html#"
    assert site in as_html(verdict)
    assert site in verdict.message
    (tmp_path / "chapters").mkdir()
    (tmp_path / "chapters/01_twenty_fossils.ipynb").touch()
    assert 'href="chapters/01_twenty_fossils.ipynb#' in as_html(verdict)
    assert site in as_html(verdict, link=False)  # a page that is sent to the student


def test_the_branch_that_colab_reads_holds_the_sites_notebooks_alone(clone, tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "remote")
    git(clone, "remote", "add", "origin", str(tmp_path / "remote"))
    (sets := clone / "_build/html/sets").mkdir(parents=True)
    (sets / "page.html").touch()
    (sets / "old.ipynb").touch()
    publish = ["bash", content.ROOT / ".ci/notebooks", "_build/html"]
    subprocess.run(publish, cwd=clone, check=True)
    (sets / "old.ipynb").rename(sets / "new.ipynb")
    subprocess.run(publish, cwd=clone, check=True)
    branch, _, path = Home(URL).colab("sets/new").partition("/blob/")[2].partition("/")
    assert git(tmp_path / "remote", "ls-tree", "-r", "--name-only", branch) == path
    assert git(clone, "diff", "--cached") == ""
