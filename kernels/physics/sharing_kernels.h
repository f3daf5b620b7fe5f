/* The operations that a back end adds for a run on several ranks, and their data. Each only queues its work
 * on the device. */
#ifndef TF_PHYSICS_SHARING_KERNELS_H
#define TF_PHYSICS_SHARING_KERNELS_H

#include "kernels/physics/nbody_data.h"
#include "src/base/device.h"

/* Who owns which body. */
typedef struct tf_division {
    tf_box grid;
    bool is_by_place;     /* a body's place stands for its Morton key */
    const uint64_t *cuts; /* the lowest key of each rank, and an end */
    uint32_t ranks;
} tf_division;

/* One rank's bodies. */
typedef struct tf_residents {
    uint32_t count, rank;
    const tf_body *bodies;
    const uint64_t *places;
    const uint8_t *levels; /* may be NULL */
} tf_residents;

typedef struct tf_respondent {
    tf_body body;
    uint64_t place;
    int64_t level;
} tf_respondent;

/* Lists, in no particular order, the bodies whose place hashes to no more than `highest_hash`. */
typedef struct tf_poll {
    tf_residents residents;
    uint64_t highest_hash;
    tf_respondent *respondents;
    uint32_t room, *count; /* the count is added to, and may pass the room */
} tf_poll;

/* Lists, in no particular order, the rows that belong to other ranks. A key is the owner * 2^32 + the row. */
typedef struct tf_departure {
    tf_residents residents;
    tf_division division;
    uint64_t *keys;
    uint32_t *rows, *count; /* the count is added to */
} tf_departure;

/* Lists those who stay and those who arrive, in order of place. Arrivals count on from the last row. */
typedef struct tf_seating {
    tf_residents residents;
    uint32_t leaving, arriving;
    const uint64_t *gone, *come; /* their places, ascending */
    const uint64_t *arrivals;    /* the same as `come`, in their order of arrival */
    uint32_t *table;
} tf_seating;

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
typedef struct tf_zone {
    tf_box box;
    double pull; /* at most the least_pull of any of its groups, over G times the mass unit */
    uint32_t next, species;
} tf_zone;

/* Makes a zone of each region, and one more, which may be empty, of the targets after the last. */
typedef struct tf_region_survey {
    tf_walk walk;
    tf_zone *zones;
} tf_region_survey;

/* A cell that another rank is to get, and its slot in the parcel for that rank. */
typedef struct tf_pick {
    uint32_t cell, rank, slot;
    uint32_t first; /* the slot of its first child or body; TF_NO_CELL if the rank will not open it */
} tf_pick;

typedef struct tf_parcel {
    uint32_t cells, bodies;
} tf_parcel;

/* Goes down from the roots, which must be picked already, one depth at a time. */
typedef struct tf_picking {
    tf_sources sources;
    tf_opening opening;
    const tf_zone *zones;
    uint32_t zones_per_rank, room;
    tf_pick *picks;
    uint32_t *at_depth; /* depth + 1 counts of picks; if their sum passes the room, nothing is to be used */
    tf_parcel *parcels; /* by rank */
} tf_picking;

/* Where a parcel starts among all that leave, and where it will among all that its rank gets. */
typedef struct tf_address {
    size_t leaving_cells, leaving_bodies;
    tf_parcel arriving;
} tf_address;

/* A cell that is not to be opened becomes a leaf of these first bodies, which are NaN. A walk that opened it
 * all the same would get a doubtful result, and not a wrong one. They are too many to pass for a cheap leaf.
 */
enum { TF_POISON_BODIES = 3 };

typedef struct tf_packing {
    tf_sources sources;
    const tf_pick *picks;
    uint32_t count;
    const tf_address *addresses; /* by rank */
    tf_cell *cells;
    tf_body *bodies;
} tf_packing;

/* Two walks of the same targets are quicker with their fields in tree order. Only the targets' entries are
 * used. */
typedef struct tf_field_pair {
    tf_targets targets;      /* without `row`, the pair is by row too */
    tf_field *own, *foreign; /* the second may be NULL, for no field */
    uint32_t *identity;
    tf_field *field;                      /* by row; it may be `foreign` */
    float *estimates, *foreign_estimates; /* the first become those of the sum; may be NULL */
} tf_field_pair;

typedef struct tf_sharing_kernels {
    tf_status (*poll)(tf_device *device, const tf_poll *poll, tf_error *error);
    tf_status (*list_leavers)(tf_device *device, const tf_departure *departure, tf_error *error);
    tf_status (*seat)(tf_device *device, const tf_seating *seating, tf_error *error);
    tf_status (*move_rows)(tf_device *device, const tf_row_move *move, tf_error *error);
    /* The same with a seating's table, but `from` gets the result, and `to` is scratch. */
    tf_status (*reseat_rows)(tf_device *device, const tf_row_move *move, tf_error *error);
    tf_status (*find_keys)(tf_device *device, const tf_key_search *search, tf_error *error);

    tf_status (*mark_edges)(tf_device *device, const tf_edge_marking *marking, tf_error *error);
    tf_status (*survey_regions)(tf_device *device, const tf_region_survey *survey, tf_error *error);
    tf_status (*pick)(tf_device *device, const tf_picking *picking, tf_error *error);
    tf_status (*pack)(tf_device *device, const tf_packing *packing, tf_error *error);
    tf_status (*recall_field)(tf_device *device, const tf_field_pair *pair,
                              tf_error *error); /* sets the identity; field, if any -> foreign */
    tf_status (*add_fields)(tf_device *device, const tf_field_pair *pair,
                            tf_error *error); /* own + foreign -> field */
} tf_sharing_kernels;

#endif
