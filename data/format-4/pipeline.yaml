# Two ranks took the checkpoint within the second step.
time: {end: 0.5, step: 0.125}
stages:
  - init: {name: large, bodies: 150}
  - init: {name: small, bodies: 50, type: 4, mass: 0.2, profile: cube}
  - tree:
  - force: {softening: 0.1}
  - external: {mass: 1e-9, profile: plummer}
  - integrate: {levels: 6, eta: 0.0005}
  - diagnose:
  - analyse:
  - write: {fields: [acceleration, potential]}
  - render: {pixels: 16}
