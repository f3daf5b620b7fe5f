# With more nutrient the plants join up into a maze.
#
#   treefall run maze.yaml         # seconds on a laptop
#   treefall run maze.yaml --set init.cells=2048 --set grow.precision=float32   # 4 km a side, for a GPU
model: vegetation
time: {end: 400 yr}

stages:
  - init: {cells: 96}
  - grow: {nutrient_input: 1.3}
  - diagnose:
  - write: {every: 50 yr}
  - render: {every: 20 yr}
