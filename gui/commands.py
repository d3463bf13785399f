"""Every command, declared once: its label, keys, effect, and when it applies."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from descent_lab.engine.session.comparisons import ALL_RACERS, FOUR_RACERS
from descent_lab.gui.appearance import SYSTEM
from descent_lab.gui.dialogs.go_to import GoToDialog
from descent_lab.gui.dialogs.help import AboutDialog, ShortcutsDialog
from descent_lab.gui.theme import THEMES

if TYPE_CHECKING:
    from descent_lab.gui.window import MainWindow


@dataclass(frozen=True)
class Command:
    """Something that a menu, a button or a key can do."""

    label: str
    act: Callable[[], object]
    keys: str = ""  # separated by spaces
    meaning: str = ""
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None


def commands_of(window: "MainWindow") -> dict[str, Command]:
    return _file(window) | _edit(window) | _run(window) | _compare(window) | _view(window)


def _has_run(window: "MainWindow") -> Callable[[], bool]:
    return lambda: not window.controller.snapshot.blank


def _has_answers(window: "MainWindow") -> Callable[[], bool]:
    return lambda: _has_run(window)() and not window.controller.snapshot.answers_hidden


def _has_data(window: "MainWindow") -> Callable[[], bool]:
    return lambda: bool(window.controller.snapshot.settings.table)


def _file(window: "MainWindow") -> dict[str, Command]:
    opener, document, exporter, has_run = (
        window.opener,
        window.document,
        window.exporter,
        _has_run(window),
    )
    return {
        "formula": Command("&Formula", opener.new_formula, "Ctrl+N", "Type a function to minimise"),
        "empty": Command("&Empty plot", opener.new_plot, "Ctrl+Shift+N", "Click to add points"),
        "generate": Command("&Generated data…", opener.generate),
        "open": Command(
            "&Open…", opener.choose_file, "Ctrl+O", "A data file, an experiment or a program"
        ),
        "debug": Command(
            "De&bug my code…", window.programs.choose, "Ctrl+D", "A Python program or a notebook"
        ),
        "reread": Command(
            "Reread with o&ptions…", opener.reread, enabled=lambda: opener.last_read is not None
        ),
        "save": Command("&Save", document.save, "Ctrl+S", enabled=has_run),
        "save as": Command("Save &as…", document.save_as, "Ctrl+Shift+S", enabled=has_run),
        "save data": Command("Save &data as…", exporter.data, enabled=_has_data(window)),
        "picture": Command("&Picture…", exporter.picture, "Ctrl+E", enabled=has_run),
        "animation": Command("&Animation…", exporter.animation, enabled=_has_answers(window)),
        "history": Command("&History…", exporter.history, enabled=_has_answers(window)),
        "script": Command("&Script…", exporter.script, enabled=_has_answers(window)),
        "quit": Command("&Quit", window.close, "Ctrl+Q"),
    }


def _edit(window: "MainWindow") -> dict[str, Command]:
    controller, has_run = window.controller, _has_run(window)
    return {
        "undo": Command(
            "&Undo",
            controller.editor.undo,
            "Ctrl+Z",
            enabled=lambda: controller.snapshot.can_undo,
        ),
        "redo": Command(
            "&Redo",
            controller.editor.redo,
            "Ctrl+Shift+Z Ctrl+Y",
            enabled=lambda: controller.snapshot.can_redo,
        ),
        "copy": Command("&Copy plots", window.exporter.copy, "Ctrl+Shift+C", enabled=has_run),
        "paste": Command("&Paste data", window.opener.paste, "Ctrl+V"),
        "columns": Command(
            "C&hoose columns…", window.opener.choose_columns, enabled=_has_data(window)
        ),
        "notes": Command("&Write a lesson…", window.write_lesson, enabled=has_run),
    }


def _run(window: "MainWindow") -> dict[str, Command]:
    controller, has_run = window.controller, _has_run(window)

    def can_go_on() -> bool:
        return has_run() and controller.snapshot.cursor < controller.snapshot.end

    def can_go_back() -> bool:
        return controller.snapshot.cursor > 0 or controller.snapshot.phase is not None

    return {
        "run": Command(
            "&Run", controller.transport.run_or_pause, "Space", "Run or pause", _has_answers(window)
        ),
        "step": Command(
            "&Step", controller.transport.step, "Right PgDown", "Take one step", can_go_on
        ),
        "into": Command(
            "Step &into",
            controller.transport.step_into,
            "Shift+Right F7",
            "Go through a step phase by phase",
            can_go_on,
        ),
        "back": Command(
            "&Back", controller.transport.back, "Left PgUp", "Go back one step", can_go_back
        ),
        "end": Command(
            "To &end",
            controller.transport.to_end,
            "End",
            "Run flat out to the end, or to a breakpoint",
            can_go_on,
        ),
        "rewind": Command(
            "Re&wind", lambda: controller.transport.go_to(0), "Home", enabled=can_go_back
        ),
        "reset": Command(
            "Rese&t",
            controller.transport.reset,
            "Ctrl+R",
            "Start afresh with the settings shown",
            has_run,
        ),
        "go to": Command(
            "&Go to step…", lambda: GoToDialog(controller, window).open(), "Ctrl+G", enabled=has_run
        ),
        "breakpoints": Command(
            "Break&points",
            window.tabs.add_breakpoint,
            "Ctrl+B",
            enabled=has_run,
        ),
        # Many keyboards have no key for a square bracket.
        "faster": Command("&Faster", lambda: window.toolbar.change_speed(1), "Ctrl+Up ]"),
        "slower": Command("S&lower", lambda: window.toolbar.change_speed(-1), "Ctrl+Down ["),
    }


def _compare(window: "MainWindow") -> dict[str, Command]:
    controller, has_run = window.controller, _has_run(window)

    def has_pins() -> bool:
        return has_run() and bool(controller.snapshot.listed_pins)

    return {
        "pin": Command(
            "&Pin",
            controller.comparer.pin,
            "Ctrl+P",
            "Keep this run on the plots while you try another",
            has_run,
        ),
        "race": Command(
            "&Race the pinned runs",
            lambda: controller.comparer.set_racing(not controller.snapshot.racing),
            enabled=has_pins,
            checked=lambda: controller.snapshot.racing,
        ),
        "rates": Command("Race &three rates", controller.comparer.race_rates, enabled=has_run),
        "batches": Command(
            "Race three &batch sizes",
            controller.comparer.race_batch_sizes,
            enabled=lambda: has_run() and controller.snapshot.problem.fit is not None,
        ),
        "four": Command(
            "Race &four optimizers",
            lambda: controller.comparer.race_optimizers(FOUR_RACERS),
            enabled=has_run,
        ),
        "optimizers": Command(
            "Race all &optimizers",
            lambda: controller.comparer.race_optimizers(ALL_RACERS),
            enabled=has_run,
        ),
        "sweep": Command(
            "Rate &sweep", lambda: controller.set_view(tab="sweep"), enabled=_has_answers(window)
        ),
        "basins": Command(
            "&Basin map",
            lambda: controller.set_view(basins=not controller.snapshot.view.basins),
            enabled=has_run,
            checked=lambda: controller.snapshot.view.basins,
        ),
        "unpin": Command(
            "Remove &all pins",
            lambda: controller.comparer.remove_pins(range(len(controller.snapshot.listed_pins))),
            enabled=has_pins,
        ),
    }


def _view(window: "MainWindow") -> dict[str, Command]:
    appearance, controller = window.appearance, window.controller

    def is_theme(name: str) -> bool:
        return appearance.name == name

    titles = {SYSTEM: "As the system"} | {name: theme.title for name, theme in THEMES.items()}
    themes = {
        f"theme {name}": Command(
            title, partial(appearance.choose, name), checked=partial(is_theme, name)
        )
        for name, title in titles.items()
    }
    return themes | {
        "projector": Command(
            "&Projector mode",
            window.toggle_projector,
            "Ctrl+Shift+F" if sys.platform == "darwin" else "F11 Ctrl+Shift+F",  # macOS takes F11
            checked=lambda: appearance.projector,
        ),
        "panel": Command(
            "Settings p&anel",
            lambda: window.workspace.show_parts(panel=window.panel.isHidden()),
            "F9",
            checked=lambda: not window.panel.isHidden(),
        ),
        "lesson": Command(
            "&Lesson",
            window.toggle_lesson,
            "F8",
            checked=lambda: not window.lesson.isHidden(),
        ),
        "hide best": Command(
            "&Hide the best fit at step 0",
            lambda: controller.set_view(hide_best=not controller.snapshot.view.hide_best),
            checked=lambda: controller.snapshot.view.hide_best,
        ),
        "plain": Command(
            "Pla&in data plot",
            lambda: controller.set_view(plain=not controller.snapshot.view.plain),
            checked=lambda: controller.snapshot.view.plain,
        ),
        "hide answers": Command(
            "Hide the answers until a &Check",
            lambda: controller.checker.hide_answers(not controller.snapshot.view.hide_answers),
            meaning="For a handout: no steps until the student has checked their own numbers",
            checked=lambda: controller.snapshot.view.hide_answers,
        ),
        "motion": Command(
            "&Motion",
            lambda: controller.motion.set_enabled(not controller.motion.enabled),
            meaning="Glide from one step to the next",
            checked=lambda: controller.motion.enabled,
        ),
        "weight names": Command(
            "Write &b and w",
            lambda: controller.set_view(weight_names=not controller.snapshot.view.weight_names),
            meaning="Name the intercept b and the weights w, rather than θ₀, θ₁, …",
            enabled=lambda: controller.snapshot.symbols.has_choice,
            checked=lambda: controller.snapshot.view.weight_names,
        ),
        "next stage": Command(
            "&Next stage",
            lambda: controller.guide.turn(1),
            "Ctrl+PgDown",
            enabled=lambda: controller.guide.can_turn(1),
        ),
        "previous stage": Command(
            "&Previous stage",
            lambda: controller.guide.turn(-1),
            "Ctrl+PgUp",
            enabled=lambda: controller.guide.can_turn(-1),
        ),
        "gallery": Command("&Gallery…", window.show_gallery, "Ctrl+L"),
        "enlarge": Command("&Enlarge the next plot", window.area.enlarge_next, "F6"),
        "restore": Command("&Restore the plots", window.escape, "Esc"),
        "larger": Command("Lar&ger text", partial(appearance.zoom_by, 1), "Ctrl++ Ctrl+="),
        "smaller": Command("&Smaller text", partial(appearance.zoom_by, -1), "Ctrl+-"),
        "normal": Command("&Normal text", partial(appearance.zoom_by, 0), "Ctrl+0"),
        "shortcuts": Command(
            "&Keyboard shortcuts",
            lambda: ShortcutsDialog(window.menus.actions.values(), window).open(),
            "F1",
        ),
        "about": Command(
            "&About Descent Lab", lambda: AboutDialog(appearance.theme, window).open()
        ),
    }
