"""Edits the user's PATH on Windows. NSIS can't, as it cuts text off at 1,024 characters."""

import sys
from pathlib import PureWindowsPath


def edited(path: str, folder: str, wanted: bool) -> str:
    """Every other entry stays exactly as it was."""
    entries = path.split(";") if path else []
    others = [each for each in entries if PureWindowsPath(each) != PureWindowsPath(folder)]
    if not wanted:
        return ";".join(others)
    return path if others != entries else ";".join([*entries, folder])


def set_on_path(folder: str, wanted: bool) -> None:
    if sys.platform == "win32":
        import winreg

        access = winreg.KEY_READ | winreg.KEY_WRITE
        with winreg.CreateKeyEx(winreg.HKEY_CURRENT_USER, "Environment", 0, access) as key:
            try:
                path, kind = winreg.QueryValueEx(key, "Path")
            except FileNotFoundError:
                path, kind = "", winreg.REG_EXPAND_SZ
            winreg.SetValueEx(key, "Path", 0, kind, edited(path, folder, wanted))
