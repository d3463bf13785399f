import ast
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication
from pytest import approx

from descent_lab.gui.plots.progress.loss import LossPlot
from descent_lab.gui.system import DEBIAN_PACKAGES
from descent_lab.gui.theme import THEMES
from tests.gui.driver import MAIN, by_hand, pick


def run_coloured(image):
    """Where the first run's blue is, on a coarse grid."""
    pixels = np.asarray(image.convert("RGB"), dtype=int)
    blue = np.abs(pixels - ImageColor.getrgb(THEMES["light"].run(0))).sum(axis=2) < 60
    rows, columns = np.nonzero(blue)
    return set(zip(rows * 30 // blue.shape[0], columns * 30 // blue.shape[1], strict=True))


def test_the_svg_shows_what_the_png_shows(app, tmp_path):
    app.press("step", 6)
    for name in ("all.png", "all.svg", "all.pdf"):
        app.through_file_dialog("picture", tmp_path / name)
    renderer = QSvgRenderer(str(tmp_path / "all.svg"))
    drawn = QImage(renderer.defaultSize() * 2, QImage.Format.Format_RGB32)
    with QPainter(drawn) as painter:
        renderer.render(painter)
    drawn.save(str(tmp_path / "drawn.png"))
    with Image.open(tmp_path / "all.png") as png, Image.open(tmp_path / "drawn.png") as svg:
        expected, found = run_coloured(png), run_coloured(svg)
    assert len(expected) > 30
    # Many viewers ignore this, and would draw lines at any width.
    lines = re.findall("<polyline[^>]*>", (tmp_path / "all.svg").read_text(encoding="utf-8"))
    assert lines and not any("non-scaling-stroke" in line for line in lines)
    assert len(expected & found) > 0.85 * len(expected | found)
    assert {"area", "price"} <= {
        text.strip() for text in ElementTree.parse(tmp_path / "all.svg").getroot().itertext()
    }
    assert (tmp_path / "all.pdf").read_bytes().startswith(b"%PDF")


def test_a_plot_is_copied(app):
    QApplication.clipboard().clear()
    pick(app.window.area.panes[LossPlot].menu, "Copy")
    assert QApplication.clipboard().image().width() == 1600


def test_history_script_and_animation_cover_the_run_so_far(app, tmp_path):
    app.press("step", 4)
    for command, name in [("history", "h.csv"), ("script", "s.py"), ("animation", "a.gif")]:
        app.through_file_dialog(command, tmp_path / name)
    history = np.genfromtxt(tmp_path / "h.csv", delimiter=",", skip_header=1)
    assert history[:, 1:3] == approx(np.array([by_hand([1e-6] * n) for n in range(5)]), rel=1e-13)
    printed = subprocess.check_output([sys.executable, tmp_path / "s.py"], text=True)
    assert ast.literal_eval(printed.splitlines()[-1]) == approx(by_hand([1e-6] * 4))
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 5
        assert gif.convert("RGB").getpixel((1, 1)) == (255, 255, 255)
    assert app.session.cursor == 4


@pytest.mark.parametrize(
    ("lesson", "plot"),
    [("bowl", "landscape"), ("houses", "surface"), ("features", "all"), ("bowl", "basins")],
)
def test_the_command_line_draws_with_no_display(tmp_path, lesson, plot):
    bare = {
        k: v
        for k, v in os.environ.items()
        if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    files = ["--picture", tmp_path / "p.png", "--animation", tmp_path / "a.gif"]
    command = [
        sys.executable,
        MAIN,
        "run",
        "--lesson",
        lesson,
        "--steps",
        "3",
        "--plot",
        plot,
        *files,
    ]
    done = subprocess.run(command, env=bare, capture_output=True, text=True)
    # Qt says this where Windows describes no monitor, as under Wine.
    said = [line for line in done.stderr.splitlines() if "monitor interface" not in line]
    assert (done.returncode, said) == (0, [])
    with Image.open(tmp_path / "p.png") as png, Image.open(tmp_path / "a.gif") as gif:
        assert len(run_coloured(png)) > 3
        assert gif.n_frames == 4


def test_a_platform_that_cannot_load_names_the_packages():
    done = subprocess.run(
        [sys.executable, MAIN],
        env=os.environ | {"QT_QPA_PLATFORM": "absent"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert ("libxcb-cursor0" in done.stderr) == (sys.platform == "linux")
    assert "Qt could not start" in done.stderr


def test_the_readme_names_the_same_packages():
    readme = (MAIN.parent / "README.md").read_text(encoding="utf-8").replace("\\", " ")
    assert DEBIAN_PACKAGES in " ".join(readme.split())
