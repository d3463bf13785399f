import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.files.atomic import writing


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    (path := tmp_path / "kept.txt").write_text("old")
    with pytest.raises(InputError, match="No space left"), writing(path) as file:
        file.write("half of the n")
        raise OSError(28, "No space left")
    assert path.read_text("utf-8") == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_finished_write_replaces_it(tmp_path):
    (path := tmp_path / "kept.txt").write_text("old")
    with writing(path) as file:
        file.write("new")
    assert path.read_text("utf-8") == "new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", [".", "absent/file.txt"])
def test_a_place_that_cannot_hold_a_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="Can't write"), writing(tmp_path / name):
        pass
