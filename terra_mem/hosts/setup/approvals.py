"""What a host waits for a person to do or approve. We only read, and grant nothing."""

import os

from terra_mem.hosts.base import PROGRAM_NAME, Host, PendingApproval
from terra_mem.hosts.setup.edits import SettingsFile, load_settings, read_verbatim
from terra_mem.hosts.setup.installation import Installation
from terra_mem.hosts.setup.runner import runner_file
from terra_mem.hosts.setup.targets import repository_path, user_settings_file
from terra_mem.store import jsonc
from terra_mem.store.files import Json
from terra_mem.store.project import Project, is_within


def pending_approvals(project: Project, installation: Installation) -> list[PendingApproval]:
    if not installation.hooks_file:
        return []
    host, path = installation.host, installation.hooks_file.path
    settings = InstalledSettings(project, installation, path)
    return [
        *([] if installation.plugin else _check_file_readable(project, host, path)),
        *_check_runner(project, installation, installation.hooks_file),
        *check_start_folder(project, host, installation.hooks_file),
        *host.approvals(settings),
    ]


def check_start_folder(
    project: Project, host: Host, file: SettingsFile | None
) -> list[PendingApproval]:
    """Report a file that the host would not find if it were started in the current folder."""
    here, name = os.getcwd(), project.relative(file.path) if file else ""
    is_below = here != project.root and is_within(here, project.root)
    if not is_below or name not in host.unread_in_subfolders:
        return []
    action = f"start {host.title} in {project.root}"
    if host.personal_hooks_file not in ("", *host.unread_in_subfolders):
        action += f", or add personal hooks with `{PROGRAM_NAME} install {host.name}`"
    cause = f"started in this subfolder, {host.title} does not load {name}"
    return [PendingApproval(cause, action, True)]


def _check_runner(
    project: Project, installation: Installation, hooks: SettingsFile
) -> list[PendingApproval]:
    runner = installation.host.runner
    if not runner or os.path.isfile(path := runner_file(runner, hooks).path):
        return []
    cause = f"{project.relative(path)} is missing, so no hook runs"
    return [PendingApproval(cause, installation.install_command, True)]


def _check_file_readable(project: Project, host: Host, path: str) -> list[PendingApproval]:
    """Report comments or a byte order mark that the host cannot read. `install` keeps both."""
    text = read_verbatim(path) or ""
    if host.rejects_byte_order_mark and text.startswith("\ufeff"):
        what = "the byte order mark"
    elif host.rejects_comments and jsonc.has_comments(text):
        what = "the comments"
    else:
        return []
    cause = f"{host.title} cannot read the file, so no hook in it runs"
    return [PendingApproval(cause, f"remove {what} from {project.relative(path)}", True)]


class InstalledSettings:
    """The `HostSettings` of one installation."""

    def __init__(self, project: Project, installation: Installation, hooks_path: str) -> None:
        self._project, self._host = project, installation.host
        self._loaded: dict[str, object] = {}
        self.root, self.repository = project.root, repository_path(project)
        self.hooks_path, self.hooks = hooks_path, installation.hooks
        self.resident, self.plugin = installation.resident, installation.plugin
        server_file = installation.server_file
        self.server_in_project = (
            not self.plugin and server_file is not None and server_file.base == project.root
        )

    def user_path(self, name: str) -> str:
        return user_settings_file(self._project, self._host, name).path

    def table(self, path: str, *keys: str) -> Json:
        if path not in self._loaded:
            self._loaded[path] = load_settings(path)
        found = jsonc.get(self._loaded[path], keys)
        return found if isinstance(found, dict) else {}
