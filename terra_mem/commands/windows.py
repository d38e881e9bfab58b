"""Text for cmd or PowerShell, rewritten as the shell text that does the same from WSL."""

import re

_PROFILE = "/mnt/c/Users/USER"
_FOLDERS = {
    "userprofile": _PROFILE,
    "homepath": _PROFILE,
    "home": _PROFILE,
    "onedrive": f"{_PROFILE}/OneDrive",
    "appdata": f"{_PROFILE}/AppData/Roaming",
    "localappdata": f"{_PROFILE}/AppData/Local",
    "temp": f"{_PROFILE}/AppData/Local/Temp",
    "tmp": f"{_PROFILE}/AppData/Local/Temp",
    "systemdrive": "/mnt/c",
    "systemroot": "/mnt/c/Windows",
    "windir": "/mnt/c/Windows",
    "programfiles": "/mnt/c/ProgramFiles",
}
_SWITCH = r"(?<!\S)(?:/[a-zA-Z](?::[\w-]+)?)+(?!\S)"
_STARTS_COMMAND = r"(?i)((?:^|[;|{(\n]|&&)\s*)"


def wsl_path(word: str) -> str:
    r"""`C:\Users` as `/mnt/c/Users`. Any other word stays as it is."""
    if not re.match(r"[A-Za-z]:[\\/]", word):
        return word
    return f"/mnt/{word[0].lower()}" + word[2:].replace("\\", "/")


def from_cmd(text: str) -> str:
    pieces = re.split(r"(&&|\|\|?|(?<!>)&)", text)
    return " ".join(";" if piece == "&" else _cmd_command(piece) for piece in pieces)


def from_powershell(text: str) -> str:
    text = _with_wsl_paths(re.sub(r"^\s*&\s*\{(.*)\}\s*$", r"\1", text, flags=re.DOTALL))
    text = re.sub(r"(?i)\$\{?env:(\w+)\}?", _folder, text)
    text = re.sub(_STARTS_COMMAND + r"(?:ri|rm|rd|rmdir|del|erase)(?=\s|$)", r"\1Remove-Item", text)
    text = re.sub(_STARTS_COMMAND + r"(?:set-location|sl)(?=\s)", r"\1cd", text)
    # A plain listing that is piped on names what the folder holds.
    listing = r"(?:get-childitem|gci|dir|ls) +(?:-path +)?([^-|;][^|;]{0,300}?)?"
    removal = r"(?: *-recurse| *-force)* *\| *remove-item"
    text = re.sub(f"(?i){listing}{removal}", _remove_listed, text)
    return re.sub(r"(?i)(?<!\S)-whatif\b", "--dry-run", text)


def _remove_listed(found: re.Match[str]) -> str:
    folder = found[1] or "."
    return f"Remove-Item {folder}" + ("" if "*" in folder else "/*")


def _cmd_command(text: str) -> str:
    name, rest = re.findall(r"(?s)\s*@?([A-Za-z]*(?![^\s/])|)(.*)", text)[0]
    name = name.lower()
    if name in ("del", "erase") or (name in ("rd", "rmdir") and "/s" in rest.lower()):
        name, rest = "rm -r", re.sub(_SWITCH, "", rest).replace("*.*", "*")
    elif name == "format" and rest[:1] == " ":
        name = "format.com"
    elif name == "cd":
        rest = re.sub(_SWITCH, "", rest)
    return re.sub(r"%(\w+)%", _folder, _with_wsl_paths(name + rest))


def _with_wsl_paths(text: str) -> str:
    # Without quotes, the calling shell has already eaten the backslash after the drive.
    drive = r"(?<![^\s\"',=])([A-Za-z]):/?"
    return re.sub(drive, lambda found: f"/mnt/{found[1].lower()}/", text.replace("\\", "/"))


def _folder(variable: re.Match[str]) -> str:
    return _FOLDERS.get(variable[1].lower(), f"${{{variable[1]}}}")
