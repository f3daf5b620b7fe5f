# Two star clusters fall into each other and merge. N-body units (G = 1); seconds on a laptop.
time: {end: 16, step: 0.015625}

stages:
  - init: {name: large, bodies: 12000, mass: 1, position: [-1, -0.25, 0], velocity: [0.15, 0, 0]}
  - init: {name: small, bodies: 6000, mass: 0.5, radius: 0.4, seed: 2, type: 2,
           position: [2, 0.5, 0], velocity: [-0.3, 0, 0]}
  - tree:
  - force: {softening: 0.05}
  - integrate:
  - diagnose: {every: 0.25}
  - write: {every: 0.25}
  - render: {every: 0.25, width: 10, decades: 3.5}
