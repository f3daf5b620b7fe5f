# The cosmic web: a box of 100 Mpc/h from z = 49 to today. On a GPU, try
#   --set init.bodies=16777216 --set box=500 --set time.start=z=127 --set force.softening=0.05
units: cosmological
cosmology: {omega_matter: 0.31, omega_baryon: 0.049, h: 0.68, sigma8: 0.81, n_s: 0.965}
box: 100
time: {start: z=49, end: z=0}
stages:
  - init: {profile: 2lpt, bodies: 262144, seed: 1}
  - tree:
  - force: {softening: 60 kpc/h}
  - integrate:
  - diagnose:
  - power: {at: [z=1, z=0]}
  - haloes: {at: [z=0]}
  - write: {at: [z=0]}
  - render: {at: [z=5, z=2, z=1, z=0], depth: 20 Mpc/h}
