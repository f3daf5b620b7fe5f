# pip installs the package with the library. This copy serves the installed plot_runs.py, which needs none.
packagedir = $(pkgdatadir)/python/treefall
dist_package_DATA = \
	%D%/treefall/__init__.py \
	%D%/treefall/_arrays.py \
	%D%/treefall/_bodies.py \
	%D%/treefall/_context.py \
	%D%/treefall/_errors.py \
	%D%/treefall/_fields.py \
	%D%/treefall/_library.py \
	%D%/treefall/_pipelines.py \
	%D%/treefall/_plots.py \
	%D%/treefall/_results.py \
	%D%/treefall/_simulation.py \
	%D%/treefall/_solver.py \
	%D%/treefall/_stages.py \
	%D%/treefall/_units.py \
	%D%/treefall/py.typed
