"""Run by pvpython: saves every array that ParaView reads from an index, for comparison with h5py."""

import sys

import numpy as np
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import vtk_to_numpy

reader = simple.OpenDataFile(sys.argv[1])
arrays = {"times": np.array(reader.TimestepValues)}
for number, time in enumerate(arrays["times"]):
    reader.UpdatePipeline(time)
    data = servermanager.Fetch(reader)
    blocks = [data.GetBlock(k) for k in range(data.GetNumberOfBlocks())]
    arrays[f"{number}/cells"] = np.array(sum(block.GetNumberOfCells() for block in blocks))
    arrays[f"{number}/Coordinates"] = np.concatenate([vtk_to_numpy(b.GetPoints().GetData()) for b in blocks])
    points = blocks[0].GetPointData()
    for name in map(points.GetArrayName, range(points.GetNumberOfArrays())):
        arrays[f"{number}/{name}"] = np.concatenate([vtk_to_numpy(b.GetPointData().GetArray(name)) for b in blocks])
np.savez(sys.argv[2], **arrays)
