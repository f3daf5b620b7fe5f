# Two disc galaxies of the Milky Way's mass meet, throw out tidal tails, and merge.
#
#   treefall run merger.yaml                        # minutes on a laptop
#   treefall run merger.yaml --set all.bodies=1e6   # a million bodies in each, for a GPU
units: galactic
time: {end: 2.5 Gyr, step: 12.5 Myr}

stages:
  # Each has a halo (type 1), a disc (type 2) and a bulge (type 3). The first spins in the plane of the orbit.
  - init: {name: first, profile: galaxy, bodies: 15000, mass: 1e12 Msun, disc_mass: 4e10 Msun, radius: 3.5 kpc,
           star_share: 0.4, seed: 1}
  - init: {name: second, profile: galaxy, bodies: 15000, mass: 1e12 Msun, disc_mass: 4e10 Msun, radius: 3.5 kpc,
           star_share: 0.4, rotation: [40, 0, 30], seed: 2,
           # The orbit of two points. The haloes overlap, so the galaxies pass further apart.
           orbit: {about: first, pericentre: 4.2 kpc, eccentricity: 0.956, separation: 120 kpc, rotation: [0, 0, 167]}}
  - tree:
  - force: {kernel: spline, softening: {1: 500 pc, 2: 150 pc, 3: 150 pc}}
  - integrate: {levels: auto}  # the centres take steps down to 0.2 Myr, and the haloes up to 12.5
  - diagnose:
  - analyse: {every: 100 Myr}  # each galaxy's centre gives the orbit, in component_first.csv and component_second.csv
  - write: {every: 500 Myr}
  - write: {name: stars, every: 100 Myr, types: [2, 3], precision: float32}
  - render: {every: 50 Myr, types: [2, 3], width: 240 kpc, pixels: [1000, 750], decades: 5}
