"""The remotes of this clone. Like git's own they never arrive with a clone, so no text of a
repository can choose where memory is sent."""

import json
import os
import re
from typing import NamedTuple

from terra_mem.errors import BadFile, Refused
from terra_mem.store.files import Json, read_text, redacted, remove_file, replace_file
from terra_mem.store.lock import locked
from terra_mem.store.project import Project, checksum

_SCHEMES = ("https", "http", "ssh", "git", "file", "git+ssh")


class Remote(NamedTuple):
    name: str
    url: str


def read_remotes(project: Project) -> list[Remote]:
    return [Remote(name, str(url)) for name, url in sorted(_read(_path(project)).items())]


def resolve_remote(project: Project, name: str | None) -> Remote:
    """The remote of this name, or the only one."""
    known = read_remotes(project)
    found = [remote for remote in known if name in (None, remote.name)]
    if len(found) == 1:
        return found[0]
    names = ", ".join(remote.name for remote in known)
    if not known:
        raise Refused("this clone has no remote; add one with `terra-mem remote add NAME URL`")
    raise Refused(
        f"no remote is named {name!r}; there is {names}" if name else f"name one of {names}"
    )


def add(project: Project, name: str, url: str) -> Remote:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,39}", name):
        raise Refused(
            f"{name!r} cannot name a remote: use up to 40 letters, digits, `.`, `_` and `-`"
        )
    remote = Remote(name, validate_url(url))
    with locked(project):
        known = dict(read_remotes(project))
        if known.setdefault(name, remote.url) != remote.url:
            raise Refused(f"{name} is {known[name]}; first run `terra-mem remote remove {name}`")
        replace_file(_path(project), json.dumps(known, indent=2) + "\n")
    return remote


def remove(project: Project, name: str) -> Remote:
    with locked(project):
        remote = resolve_remote(project, name)
        others = dict(other for other in read_remotes(project) if other != remote)
        replace_file(_path(project), json.dumps(others, indent=2) + "\n")
        if remote.url not in others.values():
            remove_file(_pushed_path(project, remote))
    return remote


def validate_url(url: str) -> str:
    """An address that git can only take for an address, or the absolute path of a folder."""
    url = url.strip()
    scheme = re.match(r"([A-Za-z][\w+.-]*):(//|:)", url)
    if not url or not url.isprintable() or re.search(r"^-|^[\w+]+://-|^[^/]*@-|://[^/]*@-", url):
        raise Refused(f"{redacted(url)!r} is not the address of a git repository")
    if scheme and (scheme[2] == ":" or scheme[1].lower() not in _SCHEMES):
        raise Refused(f"{scheme[0]} is not supported; use https, ssh or the path of a folder")
    if scheme or re.match(r"[^/]+:", url):
        if redacted(url) != url:
            raise Refused("the address holds a credential; leave it to git's credential helper")
        return url
    return os.path.abspath(os.path.expanduser(url))


def read_pushed(project: Project, remote: Remote) -> Json:
    """For each card and procedure, its digests here and there when this clone last pushed it."""
    return _read(_pushed_path(project, remote))


def record_pushed(project: Project, remote: Remote, changes: Json) -> None:
    """None forgets an entry."""
    with locked(project):
        known = {
            key: pair for key, pair in (read_pushed(project, remote) | changes).items() if pair
        }
        replace_file(_pushed_path(project, remote), json.dumps(known))


def _read(path: str) -> Json:
    try:
        loaded = json.loads(read_text(path, 100_000_000)) if os.path.exists(path) else {}
    except ValueError:
        loaded = None
    if not isinstance(loaded, dict):
        raise BadFile(path, 1, "not a JSON object; mend it or delete it")
    return loaded


def _path(project: Project) -> str:
    return project.folder("local", "remotes.json")


def _pushed_path(project: Project, remote: Remote) -> str:
    return project.folder("local", "pushed", f"{checksum(remote.url)}.json")
