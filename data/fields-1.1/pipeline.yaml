units: galactic
time: {end: 40 Myr, step: 10 Myr}
stages:
  - init: {name: stars, file: stars.csv, type: 4, softening_from: eps, carry: [age]}
  - init: {name: satellite, bodies: 100, mass: 1e9 Msun, radius: 1 kpc, position: [30, 0, 0], velocity: [0, 120, 0],
           friction: {host: host}}
  - tree:
  - force: {softening: 200 pc}
  - external: {name: host, profile: nfw, mass: 5e11 Msun, radius: 15 kpc, velocity: [0, 0, 0]}
  - external: {name: cloud, profile: hernquist, mass: 1e11 Msun, radius: 10 kpc, centre: [0, 60, 0],
               velocity: [100, -50, 0], friction: {host: host}}
  - integrate: {levels: auto}
  - diagnose:
  - analyse: {profiles: {bins: 4}, modes: [2]}
  - track: {ids: [1, 3]}
  - write: {at: [40 Myr, 80 Myr]}
