# A Plummer sphere in equilibrium, in Henon units: the standard test of energy conservation.
time: {end: 10, step: 0.015625}

stages:
  - init: {profile: plummer, bodies: 16384}
  - tree:
  - force: {softening: 0.05}
  - integrate:
  - diagnose:
  - write: {every: 0.5}
