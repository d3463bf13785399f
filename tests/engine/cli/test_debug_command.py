import json
import sys

from descent_lab.main import main
from tests.engine.checking.programs.students import LINE, WRONG, write


def test_the_command_reads_a_file_as_notepad_saves_it(tmp_path, capsys):
    path = tmp_path / "θ fit.py"
    path.write_bytes(
        ("# é\n" + WRONG.replace("err", "ε")).replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert main(["debug", str(path), "--json", "--python", sys.executable]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["verdict"], facts["line"], facts["steps"]) == ("mistake", 11, 20)
    assert facts["fix"] == "-     dw = np.sum(ε) / m\n+     dw = np.sum(ε * x) / m"


def test_the_command_refuses_a_line_that_is_in_no_loop(tmp_path, capsys):
    assert main(["debug", str(write(tmp_path, LINE)), "--loop", "2"]) != 0
    assert "Line 2 is in no loop. Loops begin at 7." in capsys.readouterr().err
