/* What a snapshot holds. */
#ifndef TF_IO_SNAPSHOTS_CONTENTS_H
#define TF_IO_SNAPSHOTS_CONTENTS_H

#include "src/base/units.h"
#include "src/cosmology/background.h"
#include "src/gravity/error_sample.h"
#include "src/io/hdf5/provenance.h"
#include "src/particles/view.h"

enum { TF_SNAPSHOT_FORMAT_VERSION = 1 };

/* A snapshot's form, which checkpoints hold. The optional datasets are in the order of write.fields. */
enum {
    TF_WITH_ACCELERATION = 1,
    TF_WITH_POTENTIAL = 2,
    TF_WITH_SELF_POTENTIAL = 4,
    TF_WITH_EXTERNAL_POTENTIAL = 8,
    TF_IN_FLOAT32 = 256,
    TF_COMPRESSED = 512,
    TF_IN_PARTS = 1024
};

/* The columns of tf_force behind those datasets: self-gravity, the external potentials, and their sum. */
#define TF_SELF_FORCE "field" /* the name that released checkpoints have */
#define TF_EXTERNAL_FORCE "external"
#define TF_TOTAL_FORCE "total"

/* The bodies of one named source. */
typedef struct tf_component {
    const char *name;
    int64_t count_of_type[TF_TYPES];
    int64_t id_range[2]; /* its lowest and its highest; both 0 if that is not known */
} tf_component;

static inline bool tf_is_in_range(const tf_component *component, int64_t id)
{
    return id >= component->id_range[0] && id <= component->id_range[1];
}

enum { TF_MAX_COMPONENTS = 48 };

typedef struct tf_force_errors {
    tf_force_error all, of_type[TF_TYPES], of_component[TF_MAX_COMPONENTS];
} tf_force_errors;

/* A cosmological run's box. All of it is known once the bodies are loaded. */
typedef struct tf_universe {
    tf_cosmology cosmology;
    double box;
    double equal_mass[TF_TYPES]; /* of all bodies of a type, or 0 if they differ */
    double mass_squares;         /* the sum over all bodies */
} tf_universe;

typedef struct tf_snapshot {
    double time;
    tf_provenance provenance;
    const int64_t *count; /* for each type */
    unsigned form;
    int compression;
    uint64_t stamp;     /* if it is a part; otherwise 0 */
    tf_columns columns; /* on the host, with all types one after another */
    const tf_component *components;
    size_t component_count;
    const tf_units *units;
    const tf_universe *universe; /* NULL unless the run is cosmological */
    const double *softening;     /* for each type */

    bool has_forces;
    tf_force_errors force_errors;
} tf_snapshot;

#endif
