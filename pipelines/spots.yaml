# Spots of plants form in a bog that is poor in nutrient: the defaults.
#
#   treefall run spots.yaml         # seconds on a laptop
#   treefall run spots.yaml --set init.cells=2048 --set grow.precision=float32   # 4 km a side, for a GPU
model: vegetation
time: {end: 400 yr}

stages:
  - init: {cells: 96}
  - grow:
  - diagnose:
  - write: {every: 50 yr}
  - render: {every: 20 yr}
