# A heavy disc in a live halo forms a bar. Its strength and pattern speed go to modes_galaxy.csv.
#
#   treefall run bar.yaml                        # minutes on a laptop
#   treefall run bar.yaml --set all.bodies=1e6   # for a GPU
units: galactic
time: {end: 2 Gyr, step: 10 Myr}

stages:
  - init: {name: galaxy, profile: galaxy, bodies: 30000, mass: 4e11 Msun, halo_radius: 30 kpc, disc_mass: 5e10 Msun,
           radius: 3 kpc, disc_height: 0.5 kpc, toomre_q: 1.3, bulge_mass: 0, star_share: 0.5}
  - tree:
  - force: {kernel: spline, softening: {1: 300 pc, 2: 150 pc}}
  - integrate: {levels: auto}
  - diagnose:
  - analyse: {every: 20 Myr, modes: [2], profiles: {bins: 24, inner: 0.3 kpc, outer: 30 kpc}}
  - write: {every: 1 Gyr}
  - render: {every: 50 Myr, centre: galaxy, types: [2], width: 36 kpc, decades: 3.5}
