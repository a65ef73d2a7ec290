"""Compiled ADMM passes over one block of samples. ``admm.py`` derives the iteration.

Scalars arrive in the arrays' own precision: a float64 literal would halve the vector width.
"""

from typing import NamedTuple

import numpy as np

from sclib.compiled import bare_kernel, kernel

# Above this share of non-zeros, BLAS's dense product beats skipping the zeros.
_DENSE_SHARE = 0.3
# Bytes of the right-hand factor that a sparse product works through at a time.
_TILE_BYTES = 200_000
# Passes between two exact computations of the sparse-error model's R X'.
_REFRESH = 16
# Atoms whose pull is past this share of the threshold are watched between screenings.
_NEAR = 0.8


class Coefficients(NamedTuple):
    """The sparse-error model's state for one kind of atom, a row for each sample of a block."""

    value: np.ndarray  # B
    ahead: np.ndarray  # 2 B - (B of the pass before)
    pull: np.ndarray  # R P'
    weights: np.ndarray  # fixed factors on the thresholds; no columns means all ones


class ScreenedRows(NamedTuple):
    """The Gaussian model's state, a row for each sample of a block."""

    value: np.ndarray  # B
    ahead: np.ndarray  # 2 B - (B of the pass before)
    lag: np.ndarray  # A - B - dR P'
    multiplier: np.ndarray  # R
    expressed: np.ndarray  # ahead P
    anchor: np.ndarray  # R when the row was last screened
    radius: np.ndarray  # how far R may move from there before another atom can enter
    watched: np.ndarray  # the atoms that may be non-zero until then
    n_watched: np.ndarray
    weights: np.ndarray  # as in Coefficients
    ignored: np.ndarray  # whether the sample's error is left out of the objective


class Atoms(NamedTuple):
    """The Gaussian model's atoms, in axes that make P'P diagonal."""

    rows: np.ndarray  # P
    columns: np.ndarray  # P'
    gain: np.ndarray  # the diagonal of (P'P + m I)^-1
    leverage: np.ndarray  # each atom's length in that metric
    ones_axis: np.ndarray  # the direction of the constant feature, or zero
    scale: float  # m


@bare_kernel
def _soft(old: float, pull: float, threshold: float) -> float:
    """Return a coefficient's next value."""
    moved = old + pull
    return moved - min(max(moved, -threshold), threshold)


@bare_kernel
def threshold_of(old: float, rule: tuple, reweight: bool) -> float:
    """Return a coefficient's weight over alpha, for a ``Reweighting.rule``."""
    plain, log_top, log_offset, delta, atan_top, atan_offset = rule
    if not reweight:
        return plain
    small = abs(old) <= delta
    top = log_top if small else atan_top
    return top / (abs(old) + log_offset if small else old * old + atan_offset)


@kernel
def _shrink(
    step: np.ndarray, carry: float, state: Coefficients, rule: tuple, reweight: bool, tol: float
) -> tuple[int, int]:
    """Take the dual step ``step - carry * ahead``, shrink, and leave A in ``step``.

    Returns the numbers of entries with |A - B| > tol and of non-zeros in ``ahead``.
    """
    steps, values = step.reshape(-1), state.value.reshape(-1)
    aheads, pulls = state.ahead.reshape(-1), state.pull.reshape(-1)
    unsettled, nonzero, weights = np.int32(0), np.int32(0), state.weights.reshape(-1)
    for j in range(steps.size):
        old = values[j]
        change = steps[j] - carry * aheads[j]
        split = change + aheads[j]
        pull = pulls[j] + change
        threshold = threshold_of(old, rule, reweight)
        new = _soft(old, pull, threshold * weights[j] if len(weights) else threshold)
        ahead = new + new - old
        steps[j], pulls[j], values[j], aheads[j] = split, pull, new, ahead
        unsettled = np.int32(unsettled + (abs(split - new) > tol))
        nonzero = np.int32(nonzero + (ahead != 0))
    return int(unsettled), int(nonzero)


@bare_kernel
def _add_atoms(total: np.ndarray, weights: np.ndarray, used: np.ndarray, atoms: np.ndarray) -> None:
    """Add ``weights[used] @ atoms[used]`` to ``total``."""
    whole = len(used) // 4 * 4
    # Four atoms at a time: the loop is bound by loads and stores of `total`.
    for k in range(0, whole, 4):
        p, q, r, s = used[k], used[k + 1], used[k + 2], used[k + 3]
        a, b, c, d = weights[p], weights[q], weights[r], weights[s]
        for j in range(len(total)):
            total[j] += a * atoms[p, j] + b * atoms[q, j] + c * atoms[r, j] + d * atoms[s, j]
    for p in used[whole:]:
        a = weights[p]
        for j in range(len(total)):
            total[j] += a * atoms[p, j]


@bare_kernel
def _inner_products(r: np.ndarray, used: np.ndarray, atoms: np.ndarray, out: np.ndarray) -> None:
    """Set ``out[used] = atoms[used] @ r``, four atoms at a time."""
    last = len(used) - 1
    for k in range(0, len(used), 4):
        p, q = used[k], used[min(k + 1, last)]
        s, t = used[min(k + 2, last)], used[min(k + 3, last)]
        a, b, c, d = 0.0, 0.0, 0.0, 0.0
        for j in range(len(r)):
            a += r[j] * atoms[p, j]
            b += r[j] * atoms[q, j]
            c += r[j] * atoms[s, j]
            d += r[j] * atoms[t, j]
        out[p], out[q], out[s], out[t] = a, b, c, d


@kernel
def _product(left: np.ndarray, nonzero: int, right: np.ndarray, out: np.ndarray) -> None:
    """Set ``out = left @ right``, skipping the zeros of ``left`` where that pays."""
    if nonzero > _DENSE_SHARE * left.size:
        np.dot(left, right, out)
        return
    out[:] = 0
    if nonzero == 0:
        return
    tile = max(64, _TILE_BYTES // (right.shape[1] * right.itemsize))
    used = np.empty(tile + 1, np.uint32)
    for start in range(0, len(right), tile):
        atoms = right[start : start + tile]
        for i in range(len(left)):
            row, total = left[i, start : start + tile], out[i]
            count = np.uint64(0)
            for j in range(len(row)):
                used[count] = j
                count += np.uint64(row[j] != 0)
            _add_atoms(total, row, used[:count], atoms)


@kernel
def _sums_to_one(split: np.ndarray, tol: float) -> bool:
    for row in split:  # noqa: SIM110  (numba compiles no generators)
        if abs(row.sum() - 1) > tol:
            return False
    return True


@kernel
def _fits(split: np.ndarray, errors: np.ndarray, X: np.ndarray, first: int, tol: float) -> bool:
    """Whether each sample, less its errors, equals its expression to a relative ``tol``."""
    expressed = np.dot(split, X)
    for i in range(len(split)):
        residual, length = 0.0, 0.0
        for j in range(X.shape[1]):
            clean = X[first + i, j] - errors[i, j]
            residual += (clean - expressed[i, j]) ** 2
            length += clean**2
        if residual > tol**2 * length:
            return False
    return True


@kernel
def sparse_error_passes(
    state: Coefficients,
    errors: Coefficients,
    ones_pull: np.ndarray,
    first: int,
    X: np.ndarray,
    from_samples: np.ndarray,
    from_errors: np.ndarray,
    carry: float,
    affine: bool,
    rule: tuple,
    reweight: bool,
    tol: float,
    done: int,
    least: int,
    most: int,
) -> tuple[int, bool]:
    """Run from pass ``done`` to the first settled pass from ``least`` on, or to ``most``."""
    rows, n = state.value.shape
    step, rest = np.empty_like(state.value), np.empty_like(state.value)
    error_step = np.empty_like(errors.value)
    nonzero, nonzero_errors = np.count_nonzero(state.ahead), np.count_nonzero(errors.ahead)
    no_carry = carry - carry
    for count in range(done + 1, most + 1):
        _product(state.ahead, nonzero, from_samples, step)
        _product(errors.ahead, nonzero_errors, from_errors, rest)
        for i in range(rows):
            for j in range(n):
                step[i, j] = from_samples[first + i, j] - step[i, j] - rest[i, j]
                rest[i, j] = -carry * (state.ahead[i, j] + step[i, j])
            rest[i, first + i] += carry
            step[i, first + i] = 0
            if affine:
                ones_pull[i] += rest[i].sum() / carry
        np.dot(rest, X, error_step)
        weighted = reweight and count > 1
        unsettled, nonzero = _shrink(step, no_carry, state, rule, weighted, tol)
        unsettled_errors, nonzero_errors = _shrink(error_step, carry, errors, rule, weighted, tol)
        if reweight and count % _REFRESH == 0:
            # The two pulls are summed apart, and small weights magnify their drift in rounding.
            np.dot(errors.pull, X.T, state.pull)
            for i in range(rows):
                for j in range(n):
                    state.pull[i, j] += ones_pull[i]
                state.pull[i, first + i] = 0
        if (
            count >= least
            and unsettled + unsettled_errors == 0
            and (not affine or _sums_to_one(step, tol))
            and _fits(step, error_step, X, first, tol)
        ):
            return count, True
    return most, False


@bare_kernel
def _keep_only_the_sum(
    atoms: Atoms, x: np.ndarray, expressed: np.ndarray, r: np.ndarray, step: np.ndarray
) -> None:
    """Set the dR that leaves R on the constant feature alone, and meets that feature's equation."""
    wanted, stiffness = 0.0, 1e-300
    for k in range(len(x)):
        wanted += (x[k] - expressed[k] + r[k] / atoms.gain[k]) * atoms.ones_axis[k]
        stiffness += atoms.ones_axis[k] ** 2 / atoms.gain[k]
    for k in range(len(x)):
        step[k] = wanted / stiffness * atoms.ones_axis[k] - r[k]


@bare_kernel
def _dual_step(
    state: ScreenedRows,
    first: int,
    atoms: Atoms,
    exact_diagonal: bool,
    change: np.ndarray,
    stale: np.ndarray,
) -> int:
    """Add dR to R, and list in ``stale`` the rows that left their radius. Returns their count."""
    gain, ones_axis, scale = atoms.gain, atoms.ones_axis, atoms.scale
    n_stale = 0
    for i in range(len(change)):
        x, r, step = atoms.rows[first + i], state.multiplier[i], change[i]
        expressed, anchor = state.expressed[i], state.anchor[i]
        own, x_ones, r_ones, moved = 0.0, 0.0, 0.0, 0.0
        for k in range(len(x)):
            own += r[k] * x[k]
            x_ones += x[k] * ones_axis[k]
            r_ones += r[k] * ones_axis[k]
        if exact_diagonal:
            own = 0.0
        # The sum-to-one direction is a constraint, so it gets no slack.
        held = scale * r_ones + own * x_ones
        for k in range(len(x)):
            slack = scale * r[k] + own * x[k] - held * ones_axis[k]
            step[k] = (x[k] - expressed[k] - slack) * gain[k]
        if state.ignored[i]:
            _keep_only_the_sum(atoms, x, expressed, r, step)
        for k in range(len(x)):
            r[k] += step[k]
            moved += (r[k] - anchor[k]) ** 2 / gain[k]
        if np.sqrt(moved) >= state.radius[i]:
            stale[n_stale] = i
            n_stale += 1
    return n_stale


@bare_kernel
def _screen(
    state: ScreenedRows, i: int, own: int, pull: np.ndarray, atoms: Atoms, entry: float, wary: bool
) -> None:
    """Choose the atoms that row i watches, and the radius within which no other can enter.

    A zero coefficient stays zero while |r . p| <= ``entry``, and by Cauchy and Schwarz that
    product moves by at most the atom's leverage times the distance that r moves.
    """
    value, ahead, watched = state.value[i], state.ahead[i], state.watched[i]
    pull[own] = 0
    lightest = 1.0
    for weight in state.weights[i]:
        lightest = min(lightest, weight)
    entry *= lightest
    near = _NEAR * entry
    crowd = 0
    for j in range(len(pull)):
        crowd += (abs(pull[j]) > near) | (ahead[j] != 0)
    # With many atoms to watch, screening in every pass is cheaper than a product for each.
    wary = wary and crowd < _DENSE_SHARE * len(pull)
    limit = near if wary else entry
    count = np.uint64(0)
    for j in range(len(pull)):
        watched[count] = j
        count += np.uint64((abs(pull[j]) > limit) | (value[j] != 0) | (ahead[j] != 0))
    radius = 0.0
    if wary:
        haste = 1e-300
        for j in range(len(pull)):
            far = (abs(pull[j]) <= limit) & (value[j] == 0) & (ahead[j] == 0)
            haste = max(haste, atoms.leverage[j] / (entry - abs(pull[j])) if far else 0.0)
        radius = 1 / haste
    state.n_watched[i], state.radius[i] = count, radius
    state.lag[i] = 0
    for k in range(state.anchor.shape[1]):
        state.anchor[i, k] = state.multiplier[i, k]


@bare_kernel
def _update_row(
    state: ScreenedRows,
    i: int,
    atoms: Atoms,
    pulls: np.ndarray,
    screened: bool,
    used: np.ndarray,
    rule: tuple,
    reweight: bool,
) -> None:
    """Shrink the watched coefficients of row i, whose ``pulls`` are known if just screened."""
    value, ahead, lag, r = state.value[i], state.ahead[i], state.lag[i], state.multiplier[i]
    watched, P, weights = state.watched[i, : state.n_watched[i]], atoms.rows, state.weights[i]
    if not screened:
        _inner_products(r, watched, P, pulls)
    count = np.uint64(0)
    for j in watched:
        threshold = threshold_of(value[j], rule, reweight)
        new = _soft(value[j], pulls[j], threshold * weights[j] if len(weights) else threshold)
        lag[j], ahead[j], value[j] = ahead[j] - new, new + new - value[j], new
        used[count] = j
        count += np.uint64(ahead[j] != 0)
    state.expressed[i] = 0
    _add_atoms(state.expressed[i], ahead, used[:count], P)


@bare_kernel
def _violation(state: ScreenedRows, i: int, own: int, step: np.ndarray, affine: bool) -> float:
    """Return how far row i is from A = B and from a sum of one, given its ``step`` dR P'."""
    step[own] = 0
    lag, value = state.lag[i], state.value[i]
    worst, total = 0.0, 0.0
    for j in range(len(step)):
        worst = max(worst, abs(step[j] + lag[j]))
        total += step[j] + lag[j] + value[j]
    return max(worst, abs(total - 1)) if affine else worst


@kernel
def gaussian_passes(
    state: ScreenedRows,
    first: int,
    atoms: Atoms,
    affine: bool,
    exact_diagonal: bool,
    rule: tuple,
    reweight: bool,
    tol: float,
    done: int,
    least: int,
    most: int,
) -> tuple[int, bool]:
    """As :func:`sparse_error_passes`, for the Gaussian model."""
    change, gathered = np.empty_like(state.multiplier), np.empty_like(state.multiplier)
    pulls, scratch = np.empty_like(state.value), np.empty_like(state.value[0])
    stale, used = np.empty(len(change), np.int64), np.empty_like(state.watched[0])
    suspect = 0
    for count in range(done + 1, most + 1):
        weighted = reweight and count > 1
        entry = threshold_of(0.0, rule, weighted)
        n_stale = _dual_step(state, first, atoms, exact_diagonal, change, stale)
        if n_stale:
            for k in range(n_stale):
                for j in range(gathered.shape[1]):
                    gathered[k, j] = state.multiplier[stale[k], j]
            np.dot(gathered[:n_stale], atoms.columns, pulls[:n_stale])
        k = 0
        for i in range(len(change)):
            screened = k < n_stale and stale[k] == i
            if screened:
                # The first pass has another threshold, so its radius would not hold later.
                _screen(state, i, first + i, pulls[k], atoms, entry, count > 1)
            row = pulls[k] if screened else scratch
            _update_row(state, i, atoms, row, screened, used, rule, weighted)
            k += screened
        if count < least:
            continue
        # The row that was worst last time usually still fails, which spares the whole product.
        np.dot(atoms.rows, change[suspect], scratch)
        if _violation(state, suspect, first + suspect, scratch, affine) <= tol:
            np.dot(change, atoms.columns, pulls)
            worst = 0.0
            for i in range(len(change)):
                violation = _violation(state, i, first + i, pulls[i], affine)
                if violation > worst:
                    suspect, worst = i, violation
            if worst <= tol:
                return count, True
    return most, False
