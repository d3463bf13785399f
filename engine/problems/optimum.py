"""Finds a fit's best point by second-order steps, to judge descent against."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from descent_lab.engine.base.interruption import allow_interruption
from descent_lab.engine.base.types import Floats
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.models.penalties import Penalty
from descent_lab.engine.optimizers.searches import NoStep, damped_direction
from descent_lab.engine.problems.problem import length

if TYPE_CHECKING:
    from descent_lab.engine.problems.fit import Fit

_MOST_STEPS = 200
_ROWS_FOR_A_GUESS = 16_000
_CLOSE = 1e-5  # of what counts as converged
_WIDEST_KINK = 1e-6  # rounded off over more of the data's scale, it is another loss


class Optimum(NamedTuple):
    """Where a search for the best point ended."""

    point: Floats | None  # None if it found none
    loss: float = np.nan
    curvatures: Floats = np.empty(0)  # those there that are not zero, largest first
    flat: Floats = np.empty((0, 0))  # orthonormal columns along which the loss does not change
    recedes: bool = False  # it was shown that the loss falls for ever along some line


class _Newton(NamedTuple):
    """The step to the minimum of the quadratic that fits a point, or else a way downhill."""

    step: Floats
    has_minimum: bool
    flat: Floats
    hessian: Floats


@np.errstate(all="ignore")
def newton_step(fit: "Fit", point: Floats) -> _Newton | None:
    (gradient, (loss,)), hessian = fit.evaluate(point), fit.hessian(point)
    if not np.isfinite(hessian.sum() + gradient.sum()):
        return None
    unit = np.sqrt(np.abs(hessian.diagonal()))  # a badly scaled Hessian is not a singular one
    unit[unit == 0] = 1
    if fit.model.reduction:  # a feature that is only rounding error must not be enlarged
        unit[(fit.feature_sizes == 0) & (fit.strengths == 0)] = 1
    curvatures, axes = np.linalg.eigh(hessian / unit / unit[:, None])
    slopes, flat = gradient / unit @ axes, np.abs(curvatures) < 1e-13
    tilted = length(slopes[flat]) > 1e-6 * length(slopes) + 1e-13 * np.sqrt(abs(loss))
    parts = np.where(flat, slopes * tilted, slopes / np.abs(curvatures))
    has_minimum = not tilted and not (curvatures[~flat] < 0).any()
    return _Newton(-(axes @ parts) / unit, has_minimum, axes[:, flat] / unit[:, None], hessian)


def warm_start(fit: "Fit") -> Floats:
    """For a convex fit, whose search may begin anywhere."""
    reduction, theta = fit.model.reduction, fit.default_start()
    if reduction and fit.model.link.prediction == "z" and not fit.fixed:
        theta = reduction.solve_terms(reduction.in_terms.target)
    elif fit.rows > 8 * _ROWS_FOR_A_GUESS:  # a sample's best fit saves passes over them all
        guess = fit.on_rows(slice(None, None, fit.rows // _ROWS_FOR_A_GUESS))
        if (best := guess.optimum(theta).point) is not None:
            return best
    return fit.to_points(theta)


def nearest_ties(fit: "Fit", found: Optimum, points: Floats) -> Floats:
    """For each point, an optimum near it. A loss that levels off is flat only so far."""
    assert found.point is not None
    ties = found.point + (points - found.point) @ found.flat @ found.flat.T
    if fit.cost.levels_off and found.flat.size:
        ties[fit.losses(ties) > found.loss + 1e-8 * abs(found.loss)] = found.point
    return np.asarray(ties)


@np.errstate(all="ignore")
def find_optimum(fit: "Fit", start: Floats) -> Optimum:
    if fit.lasso or fit.cost.smoothed:
        return _through_smoothing(fit, start)
    found = _by_newton(fit, start if fit.is_convex else _by_gauss_newton(fit, start))
    if found.point is None and fit.cost.levels_off:
        # With errors far past its bend, such a loss is all but the absolute one.
        nearly = _through_smoothing(fit.under(LOSSES["mae"], fit.penalty), start).point
        return found if nearly is None else _by_newton(fit, nearly)
    return found


def _by_gauss_newton(fit: "Fit", point: Floats) -> Floats:
    """Far from a minimum, it finds its way where Newton's method does not."""
    for _ in range(10 * _MOST_STEPS):
        allow_interruption(fit.size)
        try:
            step = damped_direction(point, fit.gradient(point), fit.gauss_newton, fit.loss)
        except NoStep:
            break
        point = point - step
        if fit.tolerances(point, step[None], point)[0] < 1e-3 or fit.recedes_along(point):
            break
    return point


def _by_newton(fit: "Fit", point: Floats) -> Optimum:
    loss, last_size = fit.loss(point), _CLOSE
    for _ in range(_MOST_STEPS):
        allow_interruption(fit.size)
        if (newton := newton_step(fit, point)) is None:
            break
        step, size = newton.step, fit.tolerances(point, newton.step[None], point)[0]
        if size < last_size / 2 and not newton.has_minimum:
            # Beside a curved line of minima, the loss curves downwards, however near it is.
            point, last_size = point + step, size
            continue
        if size < _CLOSE:
            if not newton.has_minimum or (newton.flat.size and fit.recedes_along(point)):
                break
            curvatures = np.linalg.eigvalsh(newton.hessian)[::-1].astype(float)
            curved = curvatures[: fit.size - newton.flat.shape[1]]
            flat = np.linalg.qr(newton.flat)[0].astype(float)
            if flat.size and fit.cost.for_classes and not fit.penalty:
                # Rows that have become certain add no curvature, but the loss depends on them.
                along = _part_along(fit, point, newton.flat)
                if fit.loss(point - along) > (1 + 1e-6) * loss:
                    return Optimum(None, recedes=fit.recedes_along(along))
            return Optimum(point + step, fit.loss(point + step), curved, flat)
        if fit.recedes_along(step):
            return Optimum(None, recedes=True)
        # Close in, rounding hides the drop in the loss, and the step can be trusted.
        trusted = size < 0.1 and not (fit.cost.levels_off or fit.is_smoothed)
        share, loss = (1.0, loss) if trusted else _line_search(fit, point, newton, loss)
        if not share:
            break
        point = point + share * step
    ways = [point]
    if newton and newton.flat.size and fit.cost.for_classes and not fit.penalty:
        ways.append(_part_along(fit, point, newton.flat))
    return Optimum(None, recedes=any(map(fit.recedes_along, ways)))


def _part_along(fit: "Fit", point: Floats, directions: Floats) -> Floats:
    """Projects by the effect on the rows' scores, so that the features' units do not matter."""
    hessian = fit.hessian(np.zeros_like(point))  # there every row counts the same
    unit = np.sqrt(hessian.diagonal())[:, None]
    unit[unit == 0] = 1
    basis = np.linalg.qr(directions * unit)[0] / unit
    effects, axes = np.linalg.eigh(basis.T @ hessian @ basis)
    basis = basis @ axes[:, effects > 1e-13] / np.sqrt(effects[effects > 1e-13])
    return np.asarray(basis @ (basis.T @ hessian @ point) * fit.is_free)


def _line_search(fit: "Fit", point: Floats, newton: _Newton, loss: float) -> tuple[float, float]:
    share, found = 1.0, fit.loss(point + newton.step)
    while not newton.has_minimum and (further := fit.loss(point + 2 * share * newton.step)) < found:
        share, found = 2 * share, further
    while not found <= loss + 1e-14 * abs(loss):
        if (share := share / 4) < 1e-30:
            return 0.0, loss
        found = fit.loss(point + share * newton.step)
    return share, found


def without_kinks(fit: "Fit", share: float) -> "Fit":
    """The same fit with each kink rounded off, over this share of the data's own scale."""
    loss, penalty = fit.cost, fit.penalty
    if loss.smoothed:
        loss = loss.without_kink(float(share * fit.y_scale))
    if fit.lasso:
        value = f"{fit.lasso!r}*sqrt(w^2 + {float(share * fit.weight_scale)!r}^2)"
        value += f" + {penalty.strength!r}*({penalty.value})" if penalty else ""
        penalty = Penalty(value, 1.0)
    smooth = fit.under(loss, penalty)
    smooth.lasso, smooth.is_smoothed = 0.0, True
    return smooth


def _through_smoothing(fit: "Fit", point: Floats) -> Optimum:
    """Rounds off each kink, less and less, starting each time from the last answer."""
    found, solved = Optimum(None), np.inf
    for share in 10.0 ** np.arange(-1, -9.5, -1):
        smooth = without_kinks(fit, share)
        start = point if smooth.is_convex else _by_gauss_newton(smooth, point)
        if (nearer := _by_newton(smooth, start)).point is not None:
            found, point, solved = nearer, nearer.point, share
        elif found.point is None:
            return nearer
        elif solved <= _WIDEST_KINK:
            break
    if solved > _WIDEST_KINK:
        return Optimum(None)
    # A weight that the penalty holds at 0 is now a few widths from it.
    widths = solved * fit.weight_scale * fit.lasso_weights
    snapped = np.where(np.abs(point) * fit.lasso_weights < 100 * widths, 0.0, point)
    point = min((snapped, point), key=fit.loss)
    return found._replace(point=point, loss=fit.loss(point))
