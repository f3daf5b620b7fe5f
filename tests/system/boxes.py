"""Right answers for periodic boxes, by other methods than treefall's, and files of them."""

import math

import h5py
import numpy as np

from support import write_bodies

G, DENSITY = 43.00917, 27.75366 * 0.31
MODEL = "units: cosmological\ncosmology: {omega_matter: 0.31, omega_baryon: 0.049, h: 0.68, sigma8: 0.81, n_s: 0.965}\n"
GROWTH = {1 / 64: 0.01990663, 0.5: 0.6084071, 1: 1}


def nearest(offset, box):
    return offset - box * np.rint(offset / box)


def sites(side, box):
    return (np.indices((side,) * 3).reshape(3, -1).T + 0.5) * box / side


def spline(u):
    """Its potential and its force, over Newton's."""
    u = np.minimum(u, 1)
    inner = u * (2.8 - 16 / 3 * u**2 + 9.6 * u**4 - 6.4 * u**5), u**3 * (32 / 3 - 38.4 * u**2 + 32 * u**3)
    outer = (
        -1 / 15 + u * (3.2 - 32 / 3 * u**2 + 16 * u**3 - 9.6 * u**4 + 32 / 15 * u**5),
        -1 / 15 + u**3 * (64 / 3 - 48 * u + 38.4 * u**2 - 32 / 3 * u**3),
    )
    return np.where(u < 0.5, inner, outer)


def density_waves(x, mass, box, top):
    """The sums of m exp(-i k.x), for wave numbers from -top to top."""
    phases = np.exp(-2j * np.pi * x[:, :, None] / box * np.arange(-top, top + 1))
    return np.stack([(phases[:, 1].T * (mass * across)) @ phases[:, 2] for across in phases[:, 0].T])


def ewald(points, x, mass, box, softening=0.0):
    """With Gaussians, and G = 1. A source at a point is taken for that point itself. The softening may be one for
    each point and source."""
    alpha, top = 8.5 / box, 12
    n = np.stack(np.meshgrid(*[np.arange(-top, top + 1)] * 3, indexing="ij"), axis=-1)
    k2 = np.where(n.any(axis=-1), (n * n).sum(axis=-1) * (2 * np.pi / box) ** 2, np.inf)
    waves = -4 * np.pi / box**3 * np.exp(-k2 / (4 * alpha**2)) / k2 * density_waves(x, mass, box, top)
    acceleration, potential = np.empty((len(points), 3)), np.empty(len(points))
    for row, point in enumerate(points):
        d = nearest(x - point, box)
        r = np.linalg.norm(d, axis=1)
        near = (r > 0) & (r < box / 2)
        own, m, d, r = mass[r == 0].sum(), mass[near], d[near], r[near]
        length = np.broadcast_to(softening, (len(points), len(x)))[row, near]
        psi, pull = spline(r / np.maximum(2.8 * length, 1e-300))
        smooth, peak = np.array([math.erf(value) for value in alpha * r]), 2 * alpha / np.sqrt(np.pi)
        terms = waves * np.exp(2j * np.pi * (n @ point) / box)
        acceleration[row] = (m * (pull - smooth + peak * r * np.exp(-((alpha * r) ** 2))) / r**3) @ d
        acceleration[row] += 2 * np.pi / box * np.einsum("ijk,ijkl->l", terms.imag, n)
        potential[row] = terms.real.sum() - m @ ((psi - smooth) / r) + peak * own
    return acceleration, potential + np.pi * mass.sum() / (alpha**2 * box**3)


def power_by_sums(x, box, bins):
    """k, P and the count of modes, without a mesh."""
    n = np.sqrt((np.stack(np.meshgrid(*[np.arange(-bins, bins + 1)] * 3)) ** 2).sum(axis=0)).ravel()
    power = box**3 * np.abs(density_waves(x, np.full(len(x), 1 / len(x)), box, bins)).ravel() ** 2
    modes, k, p = (np.bincount(np.rint(n).astype(int), v)[1 : bins + 1] for v in (None, 2 * np.pi * n / box, power))
    return k / modes, p / modes, modes


def friends(x, box, length):
    """A label for each body, by comparing all pairs that are near along x."""
    order = np.argsort(x[:, 0])
    y, pairs = x[order], []
    for shift in range(1, len(x)):
        near = np.flatnonzero((np.roll(y[:, 0], -shift) - y[:, 0]) % box <= length)
        if len(near) == 0:
            break
        near = near[np.linalg.norm(nearest(y[(near + shift) % len(x)] - y[near], box), axis=1) <= length]
        pairs.append(order[[near, (near + shift) % len(x)]])
    first, second = np.concatenate(pairs, axis=1)
    labels = np.arange(len(x))
    while (labels[first] != labels[second]).any():
        np.minimum.at(labels, first, labels[second])
        np.minimum.at(labels, second, labels[first])
        labels = labels[labels]
    return labels


def write_box(path, x, v, box, a, mass=None, **header):
    """In GADGET's conventions."""
    write_bodies(path, x, v, np.full(len(x), DENSITY * box**3 / len(x)) if mass is None else mass, time=a)
    usual = {"BoxSize": box, "Redshift": 1 / a - 1, "Omega0": 0.31, "OmegaLambda": 0.69, "HubbleParam": 0.68}
    with h5py.File(path, "a") as f:
        f["Header"].attrs.update(usual | header)
