# A first pipeline: two bodies go once round an ellipse of eccentricity 0.5, in N-body units (G = 1).
#
#   treefall run binary.yaml
#
# Halve time.step, and the energy error that the run reports falls to a quarter.
time: {end: 6.283185307179586, step: 0.006283185307179586}  # one period, in 1000 steps

# The stages run in this order in every step.
stages:
  # Each init adds bodies.
  - init: {name: first, bodies: 1, mass: 0.5, position: [0.75, 0, 0], velocity: [0, 0.2886751346, 0]}
  - init: {name: second, bodies: 1, mass: 0.5, position: [-0.75, 0, 0], velocity: [0, -0.2886751346, 0]}
  - force: {method: direct}              # the exact sum; many bodies need "- tree:" first, and no method
  - integrate:                           # moves them
  - diagnose:                            # energies and momenta, in runs/binary/diagnostics.csv
  - write: {every: 0.12566370614359174}  # 50 snapshots a period, for ParaView and h5py
