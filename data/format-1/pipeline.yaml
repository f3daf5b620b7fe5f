time: {end: 0.5, step: 0.01}
stages:
  - init: {bodies: 150}
  - init: {bodies: 50, type: 4, mass: 0.2, profile: cube}
  - tree:
  - force: {softening: 0.1}
  - integrate:
  - diagnose:
  - write: {fields: [acceleration, potential]}
