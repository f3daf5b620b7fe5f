libtreefall_a_SOURCES += %D%/models.c %D%/models.h

include_HEADERS = %D%/treefall.h
pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = treefall.pc

# nvcc rejects libtool's flags, so the shared library is linked as a program is. Its number changes only if a
# program that was built against it would break.
sharedexecdir = $(libdir)
sharedexec_PROGRAMS = libtreefall.so.1
libtreefall_so_1_SOURCES = \
	%D%/add_stage.c \
	%D%/arrays.c \
	%D%/columns.c \
	%D%/context.c %D%/context.h \
	%D%/fields.c \
	%D%/run.c %D%/run.h \
	%D%/solver.c \
	%D%/stages.c %D%/stages.h
libtreefall_so_1_LDFLAGS = -shared -Wl,-soname,libtreefall.so.1 -Wl,--version-script=$(srcdir)/%D%/exports.map
libtreefall_so_1_LDADD = $(CORE_LIBS)
libtreefall_so_1_DEPENDENCIES = $(DEPENDENCIES) %D%/exports.map
EXTRA_DIST += %D%/exports.map

install-exec-hook:
	ln -sf libtreefall.so.1 "$(DESTDIR)$(libdir)/libtreefall.so"
uninstall-hook:
	rm -f "$(DESTDIR)$(libdir)/libtreefall.so"
