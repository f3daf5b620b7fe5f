/* The operations that a back end adds for a run on several ranks, and their data. Each only queues its work
 * on the device. */
#ifndef TF_PHYSICS_SHARING_KERNELS_H
#define TF_PHYSICS_SHARING_KERNELS_H

#include "kernels/physics/nbody_data.h"
#include "src/base/device.h"

/* Who owns which body. */
typedef struct tf_decomposition {
    tf_box grid;
    bool is_by_index;     /* a body's place stands for its Morton key */
    const uint64_t *cuts; /* the lowest key of each rank, and an end */
    uint32_t ranks;
} tf_decomposition;

/* One rank's bodies. */
typedef struct tf_local_rows {
    uint32_t count, rank;
    const tf_body *bodies;
    const uint64_t *global_indices;
    const uint8_t *levels; /* may be NULL */
} tf_local_rows;

typedef struct tf_sample_point {
    tf_body body;
    uint64_t global_index;
    int64_t level;
} tf_sample_point;

/* Lists, in no particular order, the bodies whose place hashes to no more than `highest_hash`. */
typedef struct tf_domain_sampling {
    tf_local_rows local;
    uint64_t highest_hash;
    tf_sample_point *points;
    uint32_t room, *count; /* the count is added to, and may pass the room */
} tf_domain_sampling;

/* Lists, in no particular order, the rows that belong to other ranks. A key is the owner * 2^32 + the row. */
typedef struct tf_leaver_list {
    tf_local_rows local;
    tf_decomposition decomposition;
    uint64_t *keys;
    uint32_t *rows, *count; /* the count is added to */
} tf_leaver_list;

/* Lists those who stay and those who arrive, in order of place. Arrivals count on from the last row. */
typedef struct tf_merge_order {
    tf_local_rows local;
    uint32_t leaving, arriving;
    const uint64_t *gone, *come; /* their places, ascending */
    const uint64_t *arrivals;    /* the same as `come`, in their order of arrival */
    uint32_t *table;
} tf_merge_order;

/* to[k] = from[table[k]], where `beyond` follows the last of the `rows` in `from`. */
typedef struct tf_row_move {
    const uint32_t *table;
    uint32_t count, rows, row_bytes; /* 1, or a multiple of 8 */
    void *from;
    const void *beyond;
    void *to;
} tf_row_move;

/* How many of the ascending keys are below each wanted one. */
typedef struct tf_key_search {
    const uint64_t *keys, *wanted;
    uint32_t key_count, count;
    uint32_t *found;
} tf_key_search;

/* Makes a region begin at each of some bodies, which are in ascending order and may repeat. */
typedef struct tf_edge_marking {
    const uint32_t *edges;
    uint32_t count;
    uint8_t *marks;
    tf_tree_report *report;
} tf_edge_marking;

/* Some targets as another rank must know them. A zone holds those that follow it, up to `next`. */
typedef struct tf_let_box {
    tf_box box;
    double pull; /* at most the min_acceleration of any of its groups, over G times the mass unit */
    uint32_t next, classes;
} tf_let_box;

/* Makes a zone of each region, and one more, which may be empty, of the targets after the last. */
typedef struct tf_region_bounds {
    tf_walk walk;
    tf_let_box *let_boxes;
} tf_region_bounds;

/* A cell that another rank is to get, and its slot in the parcel for that rank. */
typedef struct tf_let_node {
    uint32_t cell, rank, slot;
    uint32_t first; /* the slot of its first child or body; TF_NO_CELL if the rank will not open it */
} tf_let_node;

typedef struct tf_let_count {
    uint32_t cells, bodies;
} tf_let_count;

/* Goes down from the roots, which must be picked already, one depth at a time. */
typedef struct tf_let_selection {
    tf_sources sources;
    tf_opening opening;
    const tf_let_box *let_boxes;
    uint32_t let_boxes_per_rank, room;
    tf_let_node *nodes;
    uint32_t *at_depth; /* depth + 1 counts of picks; if their sum passes the room, nothing is to be used */
    tf_let_count *let_counts; /* by rank */
} tf_let_selection;

/* Where a parcel starts among all that leave, and where it will among all that its rank gets. */
typedef struct tf_let_offsets {
    size_t leaving_cells, leaving_bodies;
    tf_let_count arriving;
} tf_let_offsets;

/* A cell that is not to be opened becomes a leaf of these first bodies, which are NaN. A walk that opened it
 * all the same would get a doubtful result, and not a wrong one. They are too many to pass for a cheap leaf.
 */
enum { TF_POISON_BODIES = 3 };

typedef struct tf_let_packing {
    tf_sources sources;
    const tf_let_node *nodes;
    uint32_t count;
    const tf_let_offsets *offsets; /* by rank */
    tf_cell *cells;
    tf_body *bodies;
} tf_let_packing;

/* Two walks of the same targets are quicker with their fields in tree order. Only the targets' entries are
 * used. */
typedef struct tf_force_sum {
    tf_targets targets;      /* without `row`, the pair is by row too */
    tf_force *own, *foreign; /* the second may be NULL, for no field */
    uint32_t *identity;
    tf_force *force;                      /* by row; it may be `foreign` */
    float *estimates, *foreign_estimates; /* the first become those of the sum; may be NULL */
} tf_force_sum;

typedef struct tf_sharing_kernels {
    tf_status (*sample_rows)(tf_device *device, const tf_domain_sampling *sampling, tf_error *error);
    tf_status (*list_leavers)(tf_device *device, const tf_leaver_list *list, tf_error *error);
    tf_status (*merge_order)(tf_device *device, const tf_merge_order *merge, tf_error *error);
    tf_status (*move_rows)(tf_device *device, const tf_row_move *move, tf_error *error);
    /* The same with a seating's table, but `from` gets the result, and `to` is scratch. */
    tf_status (*merge_rows)(tf_device *device, const tf_row_move *move, tf_error *error);
    tf_status (*find_keys)(tf_device *device, const tf_key_search *search, tf_error *error);

    tf_status (*mark_edges)(tf_device *device, const tf_edge_marking *marking, tf_error *error);
    tf_status (*bound_regions)(tf_device *device, const tf_region_bounds *bounds, tf_error *error);
    tf_status (*select_let)(tf_device *device, const tf_let_selection *selection, tf_error *error);
    tf_status (*pack_let)(tf_device *device, const tf_let_packing *packing, tf_error *error);
    tf_status (*sort_forces)(tf_device *device, const tf_force_sum *pair,
                             tf_error *error); /* sets the identity; field, if any -> foreign */
    tf_status (*add_forces)(tf_device *device, const tf_force_sum *pair,
                            tf_error *error); /* own + foreign -> field */
} tf_sharing_kernels;

#endif
