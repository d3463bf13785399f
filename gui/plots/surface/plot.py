"""Two parameters: the loss map's region as a surface, with the runs on it."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtGui import QPainter

from descent_lab.engine.base.types import Floats
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.marks import pen
from descent_lab.gui.plots.drawing.polylines import evenly_spaced
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.landscape import Landscape
from descent_lab.gui.plots.landscapes.loss_slice import Slice
from descent_lab.gui.plots.mouse import Dragger
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.surface.camera import Camera, Viewpoint, clearest_viewpoint
from descent_lab.gui.plots.surface.colouring import Colouring
from descent_lab.gui.plots.surface.heights import HeightField, LossAxis, in_box
from descent_lab.gui.plots.surface.paths import draped, stretches
from descent_lab.gui.plots.surface.rendering import Rendering
from descent_lab.gui.plots.surface.scene import PADDING, Scene
from descent_lab.gui.plots.surface.turning import Turning
from descent_lab.gui.theme import RADIUS, Theme

_GRID, _CHANGING_GRID = 321, 97
_NARROWEST = 0.75  # of the floor's sides, to each other
_EXPORT_RATIO = 2


class Surface(Landscape):
    """It takes its plane, region and levels from a loss map. Its own units are pixels."""

    has_axes, has_readout = False, True

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.map = ContourPlot(theme)  # until it is given one that is on show
        self.turning, self.rendering = Turning(self), Rendering(self)
        self.turning.moved.connect(self._turned)
        self.rendering.sharpened.connect(self._repaint_backdrop)
        self.field: HeightField
        self.scene: Scene
        self._plane: Slice
        self._home = self.turning.viewpoint
        self._sides, self._margins = (1.0, 1.0), np.zeros((2, 2))

    def follow(self, loss_map: Plot) -> None:
        assert isinstance(loss_map, ContourPlot)
        self.map = loss_map
        loss_map.presented.connect(self._map_changed)
        # Hidden behind an enlarged surface, the map would not move on by itself.
        loss_map.morphing.valueChanged.connect(self.redraw)
        loss_map.morphing.finished.connect(self.redraw)

    def _map_changed(self) -> None:
        if self.snapshot and self.map.snapshot is self.snapshot and not self.map.panning:
            self.redraw()

    def turn(self) -> None:
        self.turning.move_to(self.turning.viewpoint.turned(30, 0))

    def _turned(self) -> None:
        self.pointer = None
        self._set_zoomed(self.turning.viewpoint != self._home)
        self.redraw()

    def _repaint_backdrop(self) -> None:
        self._picture = None
        self.update()

    def adopt_view(self, other: Plot) -> None:
        if isinstance(other, Surface):
            self.map.resize(other.map.size())
            self.map.adopt_view(other.map)
            self.turning.viewpoint = other.turning.viewpoint
            self.zoomed = other.snapshot is not None  # so that the viewpoint stays

    def frame(self, snapshot: Snapshot) -> None:
        """The map does that."""

    def describe(self, snapshot: Snapshot) -> None:
        if self.map.snapshot is not snapshot or self.map._outdated:
            self.map.frozen = self.frozen
            self.map.present(snapshot)
        assert self.map.plane
        self._plane, self.pair = self.map.plane, self.map.pair
        self.shows_ticks = self.map.shows_ticks
        self.box = np.array([[0, 0], np.maximum([self.width(), self.height()], 1)], dtype=float)
        self._sample(snapshot)
        if not self.zoomed and self.is_new("viewpoint", self.map._keys.get("meaning")):
            self._home = self.turning.viewpoint = self._clearest_viewpoint(snapshot)
        notes = ["log height"] * self.field.axis.is_log + ["extremes cut off"] * self.field.is_cut
        notes += self.map.notes
        if not self.for_export:
            notes.append("drag to turn")
        title = "Surface, a slice" if snapshot.problem.size > 2 else "Surface"
        self.name(title, " · ".join(notes), *self.map.axes)
        self._arrange((*self.axes, Axis("loss", snapshot.symbols.loss, "loss")))

    def _floor(self) -> tuple[Floats, tuple[float, float]]:
        """The region to cover, and its sides. If the map's scales are equal, so are the floor's."""
        box, (across, up) = self.map.framed_box(), self.map.screen_map.per_pixel
        if not np.isclose(across / up, 1, rtol=0.02):
            return box, (1.0, 1.0)
        longest = (box[1] - box[0]).max()
        sides = np.maximum((box[1] - box[0]) / longest, _NARROWEST)
        return box.mean(axis=0) + np.outer([-0.5, 0.5], sides * longest), (sides[0], sides[1])

    def _sample(self, snapshot: Snapshot) -> None:
        """Coarsely while the loss changes with every frame, and finely once it has stopped."""
        (box, self._sides), plane, problem = self._floor(), self._plane, snapshot.problem
        dragging = self.map.dragging and "field" in self._keys
        side = _CHANGING_GRID if dragging or not self.shows_ticks else _GRID
        start, start_loss = plane.places(snapshot.plan.start), float(snapshot.path.loss[0])
        # With two parameters the start is on the surface, so moving it changes nothing.
        key = plane.key, box.tobytes(), start_loss if problem.size > 2 else None
        if self.is_new("field", key) or len(self.field.grid) < side:
            losses = plane.grid(box, side)[2]
            reach = start_loss if ((box[0] <= start) & (start <= box[1])).all() else np.nan
            axis = self.field.axis if dragging else LossAxis(losses, reach, bool(problem.quadratic))
            self.field = HeightField(box, losses, axis)

    def _clearest_viewpoint(self, snapshot: Snapshot) -> Viewpoint:
        run = snapshot.history.path(snapshot.history.last)
        path = draped(self.field, self.places(run.points, run.loss))
        return clearest_viewpoint(self.field, self._sides, evenly_spaced(path, 0.02, 100))

    def _arrange(self, titles: tuple[Axis, ...]) -> None:
        viewpoint, turning = self.turning.viewpoint, self.turning.held_at is not None
        layout = self.box.tobytes(), self.field.box.tobytes(), titles, self.theme
        if not self.is_new("scene", (layout, self.field, viewpoint, turning)):
            return

        def scene(seen_from: Viewpoint) -> Scene:
            camera = Camera(seen_from, self._sides)
            return Scene(self.field, camera, titles, self.box[1], self._margins, self.theme)

        if self.is_new("margins", layout):
            self._margins = np.full((2, 2), PADDING)
        # The margins only grow, and not in a drag, so that the picture does not twitch.
        for _ in range(0 if turning else 5):
            overflow = scene(replace(viewpoint, zoom=1.0, pan=(0.0, 0.0))).overflow
            if overflow.max() < PADDING / 2:
                break
            self._margins = self._margins + overflow
        self.scene = scene(viewpoint)

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        return self.field, self.scene.camera, self.map.levels.tobytes(), self.devicePixelRatioF()

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        field, levels, scene = self.field, self.map.levels, self.scene
        if self.is_new("colours", (field.axis, levels.tobytes(), self.theme)):
            self._colouring = Colouring(field.axis, levels, self.theme)
        ratio = _EXPORT_RATIO if self.for_export else self.devicePixelRatioF()
        self.rendering.begin(
            field, scene.camera, self._colouring, scene.rect, ratio, self.for_export
        )
        scene.draw(canvas, self.rendering.picture, self.shows_ticks)

    def places(self, points: Floats, losses: Floats) -> Floats:
        """Where points at these losses are in the box."""
        floor = self.field.to_floor(self._plane.places(points))
        return np.column_stack([floor, self.field.axis.heights(losses)])

    def seen(self, places: Floats) -> Floats:
        """In this plot's own units, and NaN for what is out of the box."""
        pixels = self.scene.camera.project(np.where(in_box(places)[:, None], places, np.nan))
        return self.screen_map.to_points(pixels)

    def project(self, trail: Trail) -> Floats:
        return self.seen(self.places(trail.points, trail.loss))

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        trail, best = snapshot.trail, snapshot.best
        place = self.places(trail.points[-1:], trail.loss[-1:])
        here = self.draw_paths(canvas, snapshot)[-1]
        if self.screen_map.holds(here) and (any(canvas.lit) or not snapshot.racing):
            self._draw_height(canvas, snapshot, place[0])
            if self.shows_ticks and (ahead := snapshot.next_point) is not None:
                self._draw_next_step(canvas, snapshot, place[0], ahead)
        lowest = np.array([snapshot.lowest_loss])
        goal = None if best is None else self.seen(self.places(best[None], lowest))[0]
        self.draw_heads(canvas, snapshot, goal)
        if not self.shows_ticks:  # halfway through a change of scale, the point may be anywhere
            canvas.marks.pop("remark", None)
        elif self.pointer is not None:
            self._draw_readout(canvas, snapshot, self.pointer)

    def path_of(self, trail: Trail) -> tuple[Floats, Floats | None]:
        camera = self.scene.camera
        places = draped(self.field, self.places(trail.points, trail.loss), camera.viewpoint.zoom)
        hidden = self.field.hides(places, camera.to_eye)
        points, behind = self.seen(places), hidden[:-1] & hidden[1:]
        return stretches(points, ~behind), stretches(points, behind) if behind.any() else None

    def _draw_height(self, canvas: Canvas, snapshot: Snapshot, place: Floats) -> None:
        """The loss is the point's height: it is marked on the axis."""
        theme, on_axis = self.theme, np.append(self.scene.axes.post, place[2])
        ends = self.seen(np.array([place, on_axis]))
        if "loss" in canvas.lit:
            canvas.line("level", ends, theme.loss, 1.5, dashed=True, of="loss")
        canvas.dots("height", ends[1], theme.loss, 8, "diamond", of="loss")
        if snapshot.problem.size > 2:  # the other parameters hold the point off the surface
            below = self.seen(self.field.on_surface(place[None, :2]))[0]
            canvas.line("drop", [ends[0], below], theme.text, 1.2, dashed=True)
            canvas.dots("shadow", below, theme.text, 5)

    def _draw_next_step(
        self, canvas: Canvas, snapshot: Snapshot, place: Floats, ahead: Floats
    ) -> None:
        here, camera = self.seen(place[None])[0], self.scene.camera
        if "gradient" in canvas.lit:
            way = -snapshot.details.true_gradient[self.pair]
            way = way / np.abs(way).max() / (self.field.box[1] - self.field.box[0])
            way /= np.abs(way).max()
            _, *slopes = self.field.sample(place[:1], place[1:2])
            towards = np.append(way, way @ np.ravel(slopes)) @ camera.matrix * [1, -1]
            tip = self.screen_map.towards(here, towards, 0.16 * self.screen_map.size.min())
            canvas.arrows("gradient", [here, tip], self.theme.gradient, 3.4, of="gradient")
        if not snapshot.problem.is_costly:
            landing = self.places(ahead[None], snapshot.problem.losses(ahead[None]))
            self.draw_next(canvas, snapshot, here, self.seen(landing)[0])

    def _draw_readout(self, canvas: Canvas, snapshot: Snapshot, pixel: Floats) -> None:
        camera = self.scene.camera
        if (place := self.field.seen_at(camera.on_floor(pixel), camera.to_eye)) is not None:
            box = self.map.readout(snapshot, self.field.points(place[:2]))
            canvas.tooltip("readout", self.screen_map.to_points(pixel), box)

    def paintEvent(self, event: QEvent) -> None:
        super().paintEvent(event)
        if self.hasFocus():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(pen(self.theme.accent, 2))
                painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), RADIUS, RADIUS)

    def click(self, place: Floats, right: bool) -> None:
        """The start is set on the map."""

    def grab_at(self, place: Floats) -> Dragger | None:
        return None
