# Systems that are hard on block steps, for test_step_errors.py and scripts/step_trial.py. Each takes its seed from `main`.
cold clump:
  time: {end: 1, step: 0.0625}
  stages:
    - init: {bodies: 1500, mass: 0.75, virial_ratio: 0}
    - init: {name: main, bodies: 500, mass: 0.25, radius: 0.03, virial_ratio: 0, position: [2, 0, 0]}
    - tree
    - force: {softening: 0.01}
    - integrate: {levels: auto}
    - diagnose

cold collapse:
  time: {end: 3, step: 0.125}
  stages:
    - init: {name: main, profile: sphere, bodies: 2000, virial_ratio: 0.1}
    - tree
    - force: {softening: 0.02}
    - integrate: {levels: auto}
    - diagnose

cusp with a black hole:
  time: {end: 2, step: 0.125}
  stages:
    - init: {name: main, profile: hernquist, bodies: 2000, black_hole_mass: 0.01}
    - tree
    - force: {softening: 0.005}
    - integrate: {levels: auto}
    - diagnose

eccentric binary in a halo:
  time: {end: 2, step: 0.125}
  stages:
    - init: {name: main, bodies: 2000}
    - init: {bodies: 1, mass: 0.01, position: [0.05, 0, 0], velocity: [0, 0.08, 0]}
    - init: {bodies: 1, mass: 0.005, position: [-0.05, 0, 0], velocity: [0, -0.16, 0]}
    - tree
    - force: {softening: 0.004}
    - integrate: {levels: auto}
    - diagnose

stream through pericentre:
  time: {end: 8, step: 0.25}
  stages:
    - init: {name: main, bodies: 1000, mass: 1.0e-4, radius: 0.02, position: [2, 0, 0], velocity: [0, 0.2, 0]}
    - tree
    - force: {softening: 0.005}
    - external: {profile: hernquist, radius: 0.3}
    - integrate: {levels: auto}
    - diagnose

merger:
  time: {end: 4, step: 0.125}
  stages:
    - init: {name: main, profile: hernquist, bodies: 1000, mass: 0.5, radius: 0.2, position: [1, 0.1, 0], velocity: [-0.4, 0, 0]}
    - init: {profile: hernquist, bodies: 1000, mass: 0.5, radius: 0.2, position: [-1, -0.1, 0], velocity: [0.4, 0, 0]}
    - tree
    - force: {softening: 0.02}
    - integrate: {levels: auto}
    - diagnose
