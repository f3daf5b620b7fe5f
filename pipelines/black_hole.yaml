# A Hernquist halo with a central black hole, in N-body units: the benchmark of block steps. For a GPU.
#
# The same with one shared step:  --set integrate.levels=1 --set time.step=0.000244140625
time: {end: 10, step: 0.125}

stages:
  - init: {profile: hernquist, bodies: 4194304, black_hole_mass: 0.001}
  - tree:
  - force: {softening: 0.001}
  - integrate: {levels: auto}
  - diagnose: {every: 0.125}
