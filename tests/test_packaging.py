"""The demo, from what a user installs rather than from this checkout."""

import os
import subprocess
import sys
import zipfile

from support import REPOSITORY


def test_the_wheel_carries_its_data_and_plays_the_demo(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path,
    ]
    subprocess.run(build, cwd=REPOSITORY, capture_output=True, check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")

    def installed(*arguments):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(
            [sys.executable, *arguments], env=env, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    cache = tmp_path / "site/terra_mem/_cache"
    shipped = {path: path.stat().st_ino for path in cache.iterdir()}
    where = "from terra_mem.store.project import bundled_folder; print(bundled_folder('kg'))"
    assert installed("-c", where).strip() == str(tmp_path / "site/terra_mem/_data/kg")
    played = installed("-m", "terra_mem", "demo")
    for words in (
        "[terra-mem memory",
        "this project uses bun",
        "sent back [terra-mem memory",
        "Blocked",
        "(0.20, 1/5) [AUTO-DISABLED]",
    ):
        assert words in played
    assert {path: path.stat().st_ino for path in cache.iterdir()} == shipped
    assert sorted(os.listdir(os.environ["HOME"])) == [".gitconfig"]
