model: vegetation
time: {end: 0.02}
stages: [init: {cells: [6, 5]}, grow, diagnose, write: {every: 1}, render: {pixels: 6}]
