# The globular cluster Palomar 5 sheds its tails, in a Milky Way that recoils as the Large Magellanic Cloud falls in.
#
#   treefall run pal5.yaml                        # a minute or two on a laptop
#   treefall run pal5.yaml --set all.bodies=1e6   # for a GPU
units: galactic
time: {start: -2 Gyr, end: 0, step: 4 Myr}  # today is 0

stages:
  # All three are placed as they are seen today, and start where their orbits were 2 Gyr ago.
  - init: {name: pal5, profile: king, w0: 2, bodies: 4000, mass: 4e4 Msun, radius: 25 pc, placed_at: end,
           observed: {ra: 229.019, dec: -0.121, distance: 21.94, pm_ra_cosdec: -2.73, pm_dec: -2.654,
                      radial_velocity: -58.6}}
  - tree:
  - force: {kernel: spline, softening: 4 pc}
  - external: {name: mw, preset: MilkyWayPotential2022, velocity: [0, 0, 0], placed_at: end}  # with a velocity it is free
  - external: {name: lmc, profile: hernquist, mass: 1.5e11 Msun, radius: 17 kpc, placed_at: end, friction: {host: mw},
               observed: {ra: 81.28, dec: -69.78, distance: 49.6, pm_ra_cosdec: 1.858, pm_dec: 0.385,
                          radial_velocity: 262.2}}  # their paths go to orbit_mw.csv and orbit_lmc.csv
  - integrate: {levels: auto}
  - diagnose:
  - analyse: {every: 40 Myr}
  - track: {ids: [1, 2, 3, 4, 5]}
  - write: {at: [-1 Gyr, 0]}
  - render: {every: 40 Myr, centre: pal5, width: 20 kpc, rotation: [-90, 0, 0], decades: 6}
