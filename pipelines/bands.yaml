# On a slope, in ground that conducts water better down it than across, the plants form bands across the flow.
# With slope: 0.015 and anisotropy: 1 the bands run along the flow instead.
#
#   treefall run bands.yaml         # seconds on a laptop
#   treefall run bands.yaml --set init.cells=2048 --set grow.precision=float32   # 4 km a side, for a GPU
model: vegetation
time: {end: 400 yr}

stages:
  - init: {cells: 96, seed: 2}  # on so small a grid the seed decides between five bands and six
  - grow: {nutrient_input: 1, slope: 0.002, anisotropy: 0.3}
  - diagnose:
  - write: {every: 50 yr}
  - render: {every: 20 yr}
