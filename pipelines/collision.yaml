# The classic collision of two disc galaxies: 40,000 halo bodies (type 1) and 20,000 disc bodies (type 2).
#
# The initial conditions come with GADGET-2, as ICs/galaxy_littleendian.dat. Put that file beside this one, or
# name it:  treefall run collision.yaml --set init.file=/path/to/galaxy_littleendian.dat
units: galactic
time: {end: 3 Gyr, step: 2 Myr}

stages:
  - init: {file: galaxy_littleendian.dat}
  - tree:
  - force: {kernel: spline, softening: {1: 1 kpc, 2: 400 pc}}
  - integrate:
  - diagnose: {every: 10 Myr}
  - write: {every: 100 Myr, fields: [acceleration, potential]}
