# The Milky Way tears a dwarf galaxy into a stream, with a leading and a trailing arm.
#
#   treefall run stream.yaml                        # under a minute on a laptop
#   treefall run stream.yaml --set all.bodies=1e6   # for a GPU
units: galactic
time: {start: -3 Gyr, end: 0, step: 5 Myr}  # today is 0

stages:
  # The position and the velocity are today's. The dwarf starts where that orbit was 3 Gyr ago.
  - init: {name: dwarf, profile: king, w0: 4, bodies: 8000, mass: 1e8 Msun, radius: 0.8 kpc,
           placed_at: end, position: [18, 0, 10], velocity: [-150, 0, 210]}
  - tree:
  - force: {kernel: spline, softening: 40 pc}  # the dwarf's own gravity; without tree and force it has none
  - external: {preset: MWPotential2014}
  - integrate: {levels: auto}
  - diagnose:
  - analyse: {every: 50 Myr}                   # the bound mass falls at each pericentre, in component_dwarf.csv
  - write: {every: 500 Myr, fields: [self_potential, external_potential]}
  - render: {every: 50 Myr, width: 140 kpc, rotation: [-90, 0, 0], decades: 5}  # the Galactic disc is edge-on
