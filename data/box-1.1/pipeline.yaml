units: cosmological
cosmology: {omega_matter: 0.31, omega_baryon: 0.049, h: 0.68, sigma8: 0.81, n_s: 0.965}
box: 8
time: {start: z=19, end: z=1, step: 0.05}
stages:
  - init: {profile: 2lpt, bodies: 512, seed: 1}
  - tree:
  - force: {softening: 100 kpc/h}
  - integrate:
  - diagnose:
  - power: {at: [z=1]}
  - haloes: {at: [z=1], min_bodies: 8}
  - write: {at: [z=1, z=0.9]}
