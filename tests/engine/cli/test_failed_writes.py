import os
import subprocess
import sys
from pathlib import Path

import pytest

MAIN = Path(__file__).parents[3] / "main.py"
RUN = ("run", "--lesson", "houses", "--steps", "20")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and rlimits")


def command(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([sys.executable, MAIN, *words], timeout=120, **options)


def refusal(done):
    assert done.returncode == 2
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr
    return done.stderr


@linux_only
@pytest.mark.parametrize(
    ("option", "name"),
    [
        *(("--picture", f"p.{kind}") for kind in ("png", "svg", "pdf")),
        ("--animation", "a.gif"),
        ("--history", "h.csv"),
        ("--script", "s.py"),
        ("--save", "e.descent"),
    ],
)
def test_a_full_disk_leaves_the_good_file(tmp_path, option, name):
    import resource

    (path := tmp_path / name).write_text("good")
    done = command(
        *RUN,
        option,
        path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert f"Can't write {path}" in refusal(done)
    assert path.read_text("utf-8") == "good"
    assert list(tmp_path.iterdir()) == [path]


@linux_only
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("words", [RUN, ("--help",), ("--version",)])
def test_output_that_cannot_be_written(words, unbuffered):
    with Path("/dev/full").open("w") as full:
        done = command(*words, stdout=full, env=os.environ | {"PYTHONUNBUFFERED": unbuffered})
        assert refusal(done) == "Can't write the output: No space left on device.\n"
        assert command(*words, stdout=full, stderr=full).returncode == 2


@pytest.mark.parametrize("name", [f"{'d' * 300}/f.csv", f"{'f' * 300}.csv"], ids=["folder", "file"])
@pytest.mark.parametrize(
    "words", [(*RUN, "--history"), ("run",), ("check", "--lesson", "bowl", "--trace")]
)
def test_a_name_that_is_too_long(tmp_path, words, name):
    assert refusal(command(*words, tmp_path / name)).count("\n") == 1


@pytest.mark.parametrize("other", ["sub/../out", "link/out", "{here}/out"])
def test_two_exports_cannot_name_one_file(tmp_path, other):
    (tmp_path / "sub").mkdir()
    if "link" in other:
        if sys.platform == "win32":
            pytest.skip("links need privileges")
        (tmp_path / "link").symlink_to(tmp_path)
    done = command(*RUN, "--history", "out", "--script", other.format(here=tmp_path), cwd=tmp_path)
    assert "Two exports" in refusal(done)
    assert not (tmp_path / "out").exists()


def test_an_export_cannot_replace_the_report(tmp_path):
    with (path := tmp_path / "out.csv").open("w") as output:
        assert "report" in refusal(command(*RUN, "--history", path, stdout=output))
