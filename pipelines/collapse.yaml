# A nearly cold sphere collapses, bounces and relaxes, in N-body units (G = 1).
#
#   treefall run collapse.yaml                        # under a minute on a laptop
#   treefall run collapse.yaml --set all.bodies=1e6   # for a GPU
#
# A convergence study, as a Slurm array of nine runs, and its plot:
#
#   treefall slurm collapse.yaml --sweep all.bodies=1e4,1e5,1e6 --sweep force.softening=0.02,0.01,0.005 | sbatch
#   plot_runs.py runs/collapse-*
time: {end: 8, step: 0.0625}  # the free-fall time is 1.11

stages:
  # A start with no motion at all has a bounce that does not converge with the number of bodies.
  - init: {name: sphere, profile: sphere, bodies: 8000, virial_ratio: 0.2}
  - tree:
  - force: {kernel: spline, softening: 0.01}
  - integrate: {levels: auto, eta: 0.005}
  - diagnose:                  # the virial ratio settles near 1
  - analyse: {every: 0.125, percent: [1, 10, 50, 75]}
  - write: {every: 2}
  - render: {every: 0.125, width: 4, peak: 30}
