"""The compiled part of the working-set solver: one target's problem on a few atoms.

The active atoms always hold their own optimum, with a Cholesky factor of their inner products.
An atom that violates the optimality conditions grows from zero until it satisfies them, and
any active coefficient that reaches zero on the way leaves. An atom in the span of the active
ones needs no special case: it grows until it has pushed one out.

Scores, which only rank atoms, are float32. Each step that changes a coefficient is float64.
"""

from typing import Any, NamedTuple

import numpy as np

from sclib.compiled import inline_kernel

OPEN, DONE, FULL = 0, 1, 2
POOL, SHORTLIST = 448, 32
# The error in a float32 inner product of unit vectors, and in a float64 one.
_ROUGH, _FINE = 3e-7, 1e-14
# A score must pass the penalty by this share to count as a violation.
_TOL = 1e-6
# Atoms that score this share of the penalty stay on the shortlist, since they may soon pass it.
_NEAR = 0.85
_ZERO = np.float32(0)


class Atoms(NamedTuple):
    """The dictionary in float32, with no atom longer than 1. Unused forms are empty."""

    rows: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray
    gram: np.ndarray
    weights: np.ndarray


class Rule(NamedTuple):
    """The problem: an elastic net, or matching pursuit if ``n_nonzero`` is positive."""

    gamma: float = 0.0
    ridge: float = 0.0  # the l2 penalty over the l1 penalty
    n_nonzero: int = 0
    tol: float = 0.0  # pursuit stops at this squared residual, over the target's squared length


class Targets(NamedTuple):
    """A block of targets and their solutions so far, a row for each."""

    rows: np.ndarray
    residuals: np.ndarray
    barred_indptr: np.ndarray
    barred_indices: np.ndarray
    support: np.ndarray
    values: np.ndarray
    sizes: np.ndarray
    penalties: np.ndarray  # negative until known
    gaps: np.ndarray
    status: np.ndarray


class Work(NamedTuple):
    """Scratch space, for one target at a time."""

    factor: np.ndarray
    signs: np.ndarray
    inner: np.ndarray
    half: np.ndarray
    step: np.ndarray
    residual: np.ndarray
    spread: np.ndarray  # one atom, in float64
    reach: np.ndarray  # 1 / weight, and 0 for an atom that is active or barred
    scores: np.ndarray
    pool: np.ndarray
    shortlist: np.ndarray


# Inner products


@inline_kernel
def _dot(atoms: Atoms, j: int, vector: np.ndarray) -> Any:
    """Return an atom's product with a vector, in the vector's precision."""
    total = vector[0] * _ZERO
    if len(atoms.rows):
        row = atoms.rows[j]
        for f in range(len(row)):
            total += row[f] * vector[f]
    else:
        for p in range(atoms.indptr[j], atoms.indptr[j + 1]):
            total += atoms.data[p] * vector[atoms.indices[p]]
    return total


@inline_kernel
def _add(atoms: Atoms, j: int, factor: float, vector: np.ndarray) -> None:
    if len(atoms.rows):
        row = atoms.rows[j]
        for f in range(len(row)):
            vector[f] += factor * row[f]
    else:
        for p in range(atoms.indptr[j], atoms.indptr[j + 1]):
            vector[atoms.indices[p]] += factor * atoms.data[p]


@inline_kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for f in range(len(source)):
        target[f] = source[f]


@inline_kernel
def _products(
    atoms: Atoms, work: Work, j: int, support: np.ndarray, target: np.ndarray
) -> tuple[float, float]:
    """Put atom j's products with the support in ``inner``; return those with itself and y.

    With a Gram matrix, ``target`` holds y's products with the atoms, and otherwise y.
    """
    if len(atoms.gram):
        for a in range(len(support)):
            work.inner[a] = atoms.gram[support[a], j]
        return atoms.gram[j, j], target[j]
    spread = work.spread
    _add(atoms, j, 1.0, spread)
    for a in range(len(support)):
        work.inner[a] = _dot(atoms, support[a], spread)
    own, match = _dot(atoms, j, spread), 0.0
    for f in range(len(target)):
        match += spread[f] * target[f]
    _add(atoms, j, -1.0, spread)
    return own, match


@inline_kernel
def _update_residual(atoms: Atoms, block: Targets, work: Work, i: int) -> float:
    """Compute target i's residual in both precisions, and return its squared length."""
    residual = work.residual
    _copy(block.rows[i], residual)
    for a in range(block.sizes[i]):
        _add(atoms, block.support[i, a], -block.values[i, a], residual)
    _copy(residual, block.residuals[i])
    return _squared(residual)


@inline_kernel
def _squared(vector: np.ndarray) -> float:
    total = 0.0
    for f in range(len(vector)):
        total += vector[f] * vector[f]
    return total


# Scores: the residual's absolute products with atoms, over their weights


@inline_kernel
def _score(
    atoms: Atoms, block: Targets, work: Work, i: int, target: np.ndarray, chosen: np.ndarray
) -> None:
    """Score some atoms. Without a Gram matrix, the stored residual must be current."""
    scores = work.scores
    if len(atoms.gram):
        for p in range(len(chosen)):
            scores[p] = target[chosen[p]]
        for a in range(block.sizes[i]):
            row, value = atoms.gram[block.support[i, a]], np.float32(block.values[i, a])
            for p in range(len(chosen)):
                scores[p] -= value * row[np.uint32(chosen[p])]
    else:
        residual = block.residuals[i]
        for p in range(len(chosen)):
            scores[p] = _dot(atoms, chosen[p], residual)
    for p in range(len(chosen)):
        scores[p] = abs(scores[p]) * work.reach[chosen[p]]


@inline_kernel
def _score_all(gram: np.ndarray, block: Targets, work: Work, i: int, target: np.ndarray) -> None:
    """Score every atom, from the rows of the Gram matrix, four at a time."""
    scores, support, values, size = work.scores, block.support[i], block.values[i], block.sizes[i]
    _copy(target, scores)
    for a in range(0, size, 4):
        b, c, d = min(a + 1, size - 1), min(a + 2, size - 1), min(a + 3, size - 1)
        ra, rb, rc, rd = gram[support[a]], gram[support[b]], gram[support[c]], gram[support[d]]
        va, vb = np.float32(values[a]), np.float32(values[b] * (b > a))
        vc, vd = np.float32(values[c] * (c > b)), np.float32(values[d] * (d > c))
        for j in range(len(target)):
            scores[j] -= va * ra[j] + vb * rb[j] + vc * rc[j] + vd * rd[j]
    for j in range(len(target)):
        scores[j] = abs(scores[j]) * work.reach[j]


@inline_kernel
def keep_best(
    products: np.ndarray, first: int, reach: np.ndarray, best: np.ndarray, where: np.ndarray
) -> None:
    """Merge a tile of products, for the atoms from ``first`` on, into each column's best score.

    The winners include the best atom of all and most of the next few, and finding them takes no
    branch, where a true top-k would take longer than the product.
    """
    reach = reach[first : first + products.shape[1]]
    for i in range(len(products)):
        row, scores, atoms = products[i], best[i], where[i]
        for j in range(len(row)):
            score, held, holder = abs(row[j]) * reach[j], scores[j], atoms[j]
            atoms[j] = np.int32(first + j) if score > held else holder
            scores[j] = score if score > held else held


@inline_kernel
def _peak(scores: np.ndarray) -> Any:
    # Non-negative floats are ordered as their bits are, and only the integer loop is vectorised.
    bits, top = scores.view(np.int32), np.int32(0)
    for j in range(len(bits)):
        top = max(top, bits[j])
    return np.int32(top).view(np.float32)


@inline_kernel
def _count(scores: np.ndarray, level: Any) -> Any:
    count = np.int32(0)
    for j in range(len(scores)):
        count = np.int32(count + np.int32(scores[j] > level))
    return count


@inline_kernel
def _largest(scores: np.ndarray, floor: float, places: np.ndarray) -> int:
    """Fill ``places`` with the highest scores above ``floor``, and return how many there are.

    If there are too many, a level is sought that fills at least half the room.
    """
    low, high = np.float32(floor), _peak(scores)
    if not high > low:
        return 0
    if len(places) == 1:
        low = np.nextafter(high, _ZERO)
    elif _count(scores, low) > len(places):
        for _ in range(24):
            level = np.float32(0.5) * (low + high)
            count = _count(scores, level)
            if count > len(places):
                low = level
            elif 2 * count < len(places):
                high = level
            else:
                low = level
                break
        else:
            # Many scores tie. Those above the tie come first.
            low = high if _count(scores, high) else low
    count = 0
    for start in range(0, len(scores), 64):
        part = scores[start : start + 64]
        if _count(part, low):
            for j in range(len(part)):
                places[count] = start + j
                count += part[j] > low
                if count == len(places):
                    return count
    return count


# The Cholesky factor of the active atoms


@inline_kernel
def _forward(work: Work, size: int) -> None:
    out = work.half
    for a in range(size):
        row, total = work.factor[a], work.inner[a]
        for b in range(a):
            total -= row[b] * out[b]
        out[a] = total / row[a]


@inline_kernel
def _solve(work: Work, size: int) -> None:
    """Solve the active atoms' normal equations for ``inner``, through ``half`` into ``step``."""
    _forward(work, size)
    out = work.step
    _copy(work.half[:size], out)
    for a in range(size - 1, -1, -1):
        row = work.factor[a]
        value = out[a] / row[a]
        out[a] = value
        for b in range(a):
            out[b] -= value * row[b]


@inline_kernel
def _append(block: Targets, work: Work, i: int, j: int, value: float, pivot: float) -> None:
    size = block.sizes[i]
    _copy(work.half[:size], work.factor[size])
    work.factor[size, size] = np.sqrt(pivot)
    block.support[i, size], block.values[i, size] = j, value
    work.signs[size], work.reach[j] = np.sign(value), 0
    block.sizes[i] += 1


@inline_kernel
def _drop(atoms: Atoms, block: Targets, work: Work, i: int, place: int) -> None:
    """Remove an active atom and its entry in ``inner``, and mend the factor by rotations."""
    support, values, factor = block.support[i], block.values[i], work.factor
    work.reach[support[place]] = 1 / atoms.weights[support[place]]
    size = block.sizes[i] = block.sizes[i] - 1
    for a in range(place, size):
        support[a], values[a] = support[a + 1], values[a + 1]
        work.signs[a], work.inner[a] = work.signs[a + 1], work.inner[a + 1]
        _copy(factor[a + 1, : a + 2], factor[a])
    for a in range(place, size):
        length = np.sqrt(factor[a, a] ** 2 + factor[a, a + 1] ** 2)
        cosine, sine = factor[a, a] / length, factor[a, a + 1] / length
        for b in range(a, size):
            left, right = factor[b, a], factor[b, a + 1]
            factor[b, a] = cosine * left + sine * right
            factor[b, a + 1] = cosine * right - sine * left


# The active-set method


@inline_kernel
def _enter(
    atoms: Atoms, rule: Rule, block: Targets, work: Work, i: int, target: np.ndarray, j: int
) -> bool:
    """Make atom j active if it violates the optimality conditions, and say whether it did."""
    size, values, signs, step = block.sizes[i], block.values[i], work.signs, work.step
    own, pull = _products(atoms, work, j, block.support[i, :size], target)
    if block.penalties[i] < 0:  # The first atom to be tried is the best of all.
        block.penalties[i] = abs(pull) / (atoms.weights[j] * rule.gamma)
    noise = _ROUGH if len(atoms.gram) else _FINE
    penalty = block.penalties[i] * atoms.weights[j]
    own += block.penalties[i] * rule.ridge
    for a in range(size):
        pull -= work.inner[a] * values[a]
    sign, excess, grown = np.sign(pull), abs(pull) - penalty, 0.0
    if excess <= _TOL * penalty + noise:
        return False
    if size == len(values):
        block.status[i] = FULL
        return False
    while True:
        size = block.sizes[i]
        _solve(work, size)
        pivot = max(own - _squared(work.half[:size]), noise * own)
        length, blocker = excess / pivot, -1
        for a in range(0 if rule.n_nonzero else size):
            rate, room = sign * step[a] * signs[a], max(values[a] * signs[a], 0.0)
            if rate > 0 and room < length * rate:
                length, blocker = room / rate, a
        for a in range(size):
            values[a] -= length * sign * step[a]
        grown += length
        if blocker < 0:
            _append(block, work, i, j, sign * grown, pivot)
            return True
        excess = max(excess - length * pivot, 1e-300)
        _drop(atoms, block, work, i, blocker)


@inline_kernel
def _defects(atoms: Atoms, rule: Rule, block: Targets, work: Work, i: int) -> float:
    """Put the support's errors in the optimality conditions in ``inner``; return its top score."""
    size, penalty, top = block.sizes[i], block.penalties[i], 0.0
    for a in range(size):
        j = block.support[i, a]
        pull = _dot(atoms, j, work.residual) - penalty * rule.ridge * block.values[i, a]
        work.inner[a] = pull - penalty * atoms.weights[j] * work.signs[a]
        top = max(top, abs(pull) / atoms.weights[j])
    return top


@inline_kernel
def _resume(atoms: Atoms, rule: Rule, block: Targets, work: Work, i: int) -> None:
    """Factor the stored support, and shed atoms until the rest hold their own optimum."""
    support, values, stored = block.support[i], block.values[i], block.sizes[i]
    block.sizes[i] = 0
    for a in range(stored):
        j, size = support[a], block.sizes[i]
        own = _products(atoms, work, j, support[:size], block.rows[i])[0]
        own += block.penalties[i] * rule.ridge
        _forward(work, size)
        pivot = own - _squared(work.half[:size])
        if work.reach[j] > 0 and values[a] != 0 and pivot > _FINE * own:
            _append(block, work, i, j, values[a], pivot)
    while True:
        _update_residual(atoms, block, work, i)
        _defects(atoms, rule, block, work, i)
        _solve(work, block.sizes[i])
        worst, least = -1, 0.0
        for a in range(block.sizes[i]):
            values[a] += work.step[a]
            if values[a] * work.signs[a] < least and not rule.n_nonzero:
                worst, least = a, values[a] * work.signs[a]
        if worst < 0:
            break
        _drop(atoms, block, work, i, worst)
    _update_residual(atoms, block, work, i)


@inline_kernel
def _descend(
    atoms: Atoms,
    rule: Rule,
    block: Targets,
    work: Work,
    i: int,
    target: np.ndarray,
    pool: np.ndarray,
) -> tuple[bool, float]:
    """Solve on the pool, or with a Gram matrix on all atoms, through shortlists of violators.

    Return whether an atom entered, and the highest score that is left.
    """
    everything, moved, top = len(atoms.gram) > 0, False, np.inf
    room = work.shortlist[: 1 if rule.n_nonzero else SHORTLIST]
    scores = work.scores[: len(target) if everything else len(pool)]
    # Each entry lowers the objective, so only rounding could make this cycle.
    for _ in range(100 + 10 * block.support.shape[1]):
        if rule.n_nonzero and block.sizes[i] == rule.n_nonzero:
            return moved, 0.0
        if everything:
            _score_all(atoms.gram, block, work, i, target)
        else:
            _score(atoms, block, work, i, target, pool)
        top = _peak(scores)
        if rule.n_nonzero and everything and top < 1e3 * _ROUGH:
            break  # Scores this small cannot be ranked here.
        if top <= max(block.penalties[i], 0.0) * (1 + _TOL):
            break
        count = _largest(scores, _NEAR * max(block.penalties[i], 0.0), room)
        for p in range(count):
            scores[p] = scores[room[p]]
            room[p] = room[p] if everything else pool[room[p]]
        entries = 0
        while count:
            best = 0
            for p in range(count):
                best = p if scores[p] > scores[best] else best
            if scores[best] <= block.penalties[i]:
                break
            if not _enter(atoms, rule, block, work, i, target, room[best]):
                break
            entries += 1
            if not everything:
                _update_residual(atoms, block, work, i)
            count -= 1
            room[best] = room[count]
            _score(atoms, block, work, i, target, room[:count])
            kept = 0
            for p in range(count):
                room[kept], scores[kept] = room[p], scores[p]
                kept += scores[p] > _NEAR * block.penalties[i]
            count = kept
        moved |= entries > 0
        if not entries or block.status[i] == FULL:
            break
    return moved, top


@inline_kernel
def _measure(atoms: Atoms, rule: Rule, block: Targets, work: Work, i: int, top: float) -> None:
    """Record the duality gap over the objective, given the highest score off the support.

    For pursuit, the gap is the squared residual over the target's squared length.
    """
    squared = _update_residual(atoms, block, work, i)
    top = max(top, _defects(atoms, rule, block, work, i))
    penalty, mass, overlap = block.penalties[i], 0.0, 0.0
    for a in range(block.sizes[i]):
        mass += abs(block.values[i, a]) * atoms.weights[block.support[i, a]]
        squared += penalty * rule.ridge * block.values[i, a] ** 2
    for f in range(len(work.residual)):
        overlap += work.residual[f] * block.rows[i, f]
    if rule.n_nonzero:
        block.gaps[i] = squared / max(_squared(block.rows[i]), 1e-300)
    elif penalty > 0:
        primal, share = squared / 2 + penalty * mass, penalty / max(top, penalty)
        block.gaps[i] = max(1 - share * (overlap - share * squared / 2) / primal, 0.0)


@inline_kernel
def _bar(atoms: Atoms, block: Targets, work: Work, i: int, barred: bool) -> None:
    """Close target i's barred atoms, or open them and its active ones again."""
    for p in range(block.barred_indptr[i], block.barred_indptr[i + 1]):
        j = block.barred_indices[p]
        work.reach[j] = 0 if barred else 1 / atoms.weights[j]
    for a in range(0 if barred else block.sizes[i]):
        work.reach[block.support[i, a]] = 1 / atoms.weights[block.support[i, a]]


@inline_kernel
def solve_by_gram(
    atoms: Atoms, rule: Rule, block: Targets, work: Work, rows: np.ndarray, matches: np.ndarray
) -> None:
    """Solve some targets from nothing, given their products with all atoms.

    One Newton step on the true residual removes the float32 Gram matrix's error. A target for
    which that error matters stays open.
    """
    for i in rows:
        block.sizes[i], block.status[i] = 0, OPEN
        _bar(atoms, block, work, i, True)
        top = _descend(atoms, rule, block, work, i, matches[i], work.pool[:0])[1]
        _bar(atoms, block, work, i, False)
        size, values = block.sizes[i], block.values[i]
        if block.status[i] == OPEN and size:
            _measure(atoms, rule, block, work, i, top)
            _solve(work, size)
            trusted, mass = _squared(work.step[:size]) < 1e-7, 1.0
            for a in range(size):
                values[a] += work.step[a]
                mass += abs(values[a])
                trusted &= rule.n_nonzero > 0 or values[a] * work.signs[a] > 0
            if rule.n_nonzero:
                trusted &= size == rule.n_nonzero and block.gaps[i] > rule.tol
                block.sizes[i] = size * trusted
            else:
                trusted &= block.gaps[i] < 1e-4 and _ROUGH * mass < 1e-4 * block.penalties[i]
            block.status[i] = DONE if trusted else OPEN
        if not size and not rule.n_nonzero:
            block.penalties[i] = -1


@inline_kernel
def solve_on_pools(
    atoms: Atoms,
    rule: Rule,
    block: Targets,
    work: Work,
    rows: np.ndarray,
    best: np.ndarray,
    where: np.ndarray,
) -> None:
    """Advance some targets, given a row of scores and of their atoms for each.

    A target is done when its scores hold no violation. With no scores, it is only resumed.
    """
    for place in range(len(rows)):
        i, scores = rows[place], best[place]
        block.status[i] = OPEN
        _bar(atoms, block, work, i, True)
        top, moved = _peak(scores), len(scores) == 0
        violated = top > max(block.penalties[i], 0.0) * (1 + _TOL)
        if moved or violated:
            _resume(atoms, rule, block, work, i)
        if violated:
            size = block.sizes[i]
            room = 1 if rule.n_nonzero else POOL + 2 * size
            count = _largest(scores, 0.0, work.pool[:room])
            for p in range(count):
                work.pool[p] = where[place, work.pool[p]]
            _copy(block.support[i, :size], work.pool[count:])  # One that leaves may return.
            moved = _descend(atoms, rule, block, work, i, block.rows[i], work.pool[: count + size])[
                0
            ]
        if block.status[i] == OPEN and (rule.n_nonzero or not moved):
            _measure(atoms, rule, block, work, i, top)
            if not moved or block.sizes[i] == rule.n_nonzero or block.gaps[i] <= rule.tol:
                block.status[i] = DONE
        _bar(atoms, block, work, i, False)
