# A dwarf spheroidal: stars on somewhat tangential orbits, in a cored dark halo. Each is drawn in the field of both, so
# their radii hold. The run lasts over 20 crossing times of the stars' half-mass radius.
#
#   treefall run dwarf.yaml                        # under a minute on a laptop
#   treefall run dwarf.yaml --set all.bodies=1e6   # a million bodies in each, for a GPU
units: galactic
time: {end: 2 Gyr, step: 10 Myr}

stages:
  - init: {name: halo, profile: zhao, slopes: [2, 3, 0], mass: 1e9 Msun, radius: 0.8 kpc, cutoff: 8 kpc, bodies: 20000,
           equilibrium_in: [stars]}
  - init: {name: stars, profile: plummer, type: 4, mass: 1e7 Msun, radius: 0.5 kpc, anisotropy: -0.3, bodies: 10000,
           equilibrium_in: [halo], seed: 2}
  - tree:
  - force: {kernel: spline, softening: 30 pc}
  - integrate: {levels: auto}
  - diagnose:
  - analyse: {every: 100 Myr, bound_to: [halo, stars], profiles: {bins: 20}}  # dispersions, in profile_stars.csv
  - write: {every: 1 Gyr}
  - render: {every: 200 Myr, centre: stars, types: [4], width: 6 kpc}
