/* The operations that a back end gives the N-body model. Each only queues its work on the device. */
#ifndef TF_PHYSICS_NBODY_KERNELS_H
#define TF_PHYSICS_NBODY_KERNELS_H

#include "kernels/physics/analysis_data.h"
#include "kernels/physics/potential.h"
#include "src/base/device.h"

typedef tf_status tf_tree_phase(tf_device *device, const tf_tree *tree, tf_error *error);
typedef tf_status tf_counted_tree_phase(tf_device *device, const tf_tree *tree, const tf_tree_report *counts,
                                        tf_error *error);
typedef tf_status tf_table_kernel(tf_device *device, const tf_table_copy *copy, tf_error *error);
typedef tf_status tf_walk_kernel(tf_device *device, const tf_walk *walk, tf_error *error);
typedef tf_status tf_histogram_kernel(tf_device *device, const tf_estimate_histogram *histogram,
                                      tf_error *error);
typedef tf_status tf_direct_kernel(tf_device *device, const tf_direct_sum *sum, tf_error *error);
typedef tf_status tf_advance_kernel(tf_device *device, const tf_motion *motion, double kick, double drift,
                                    tf_error *error);
typedef tf_status tf_selection_kernel(tf_device *device, const tf_active_selection *selection,
                                      tf_error *error);
typedef tf_status tf_level_kernel(tf_device *device, const tf_level_choice *choice, tf_error *error);
typedef tf_status tf_external_kernel(tf_device *device, const tf_potential_pass *pass, tf_error *error);
typedef tf_status tf_totals_kernel(tf_device *device, const tf_totals_sum *request, tf_error *error);
typedef tf_status tf_shell_kernel(tf_device *device, const tf_shell_count *count, tf_error *error);
typedef tf_status tf_projection_kernel(tf_device *device, const tf_projection *projection, tf_error *error);
typedef tf_status tf_unbinding_kernel(tf_device *device, const tf_unbinding *unbinding, tf_error *error);
typedef tf_status tf_depth_kernel(tf_device *device, const tf_depth_search *search, tf_error *error);
typedef tf_status tf_pair_loop(tf_device *device, const tf_body *bodies, uint32_t count, tf_force *force,
                               tf_error *error);

enum { TF_PAIR_LOOP_TILE = 512 };

typedef struct tf_nbody_kernels {
    /* The phases of a tree build, in their order; src/tree/octree.c drives them. */
    tf_tree_phase *bound;       /* rows -> report->box */
    tf_tree_phase *make_keys;   /* box -> keys, and the identity as order */
    tf_tree_phase *sort;        /* stable, of keys and order together */
    tf_tree_phase *plant_roots; /* one cell and one region for each species; clears the other marks */
    tf_tree_phase *split;       /* splits cells until each is a leaf or crowded */
    tf_tree_phase *refine_keys; /* new keys, which resolve the crowded cells and keep the rest in place;
                                   clears their count */
    tf_counted_tree_phase *list_groups; /* marks -> group_begin, region_begin */
    tf_counted_tree_phase *sum_moments; /* bodies -> cells; may be repeated after the bodies have moved */

    tf_table_kernel *gather;  /* to[e] = from[table[e]] */
    tf_table_kernel *scatter; /* to[table[e]] = from[e] */

    tf_selection_kernel *select_active;
    tf_walk_kernel *walk_regions;
    tf_walk_kernel *walk_groups; /* after that */
    tf_histogram_kernel *count_estimates;
    tf_direct_kernel *sum_directly;
    /* The yardstick of `treefall bench`: all count^2 pairs by the walk's float32 formula, with G = 1 and a
     * Plummer softening of 1, and nothing else. The count is a multiple of TF_PAIR_LOOP_TILE. */
    tf_pair_loop *sum_all_pairs;

    tf_advance_kernel *advance; /* velocity += kick * acceleration, then position += drift * velocity */
    tf_level_kernel *choose_levels;
    tf_external_kernel *apply_potential;

    tf_totals_kernel *sum_totals;
    tf_shell_kernel *count_shells;
    tf_projection_kernel *project;
    tf_unbinding_kernel *unbind;
    tf_depth_kernel *find_deepest;
} tf_nbody_kernels;

/* Only this many regions are listed, which is enough for any but contrived bodies. Groups beyond them start
 * their walks from the roots. */
static inline uint32_t tf_most_regions(uint32_t bodies)
{
    return bodies / (TF_REGION_BODIES * 9 / 16) + 64;
}

/* For whole rows of tf_body or of tf_force. */
static inline tf_table_copy tf_row_copy(const uint32_t *table, uint32_t count, const void *from, void *to)
{
    enum { VALUES = sizeof(tf_body) / sizeof(double) };
    const tf_table_copy copy = {table, count, VALUES, VALUES, 1, (const double *)from, (double *)to};
    return copy;
}

/* The sort's and the reductions' temporary storage. CUB can state its need only where there is a GPU, so
 * this is a bound on it, which the CUDA back end verifies. */
static inline size_t tf_tree_workspace_bytes(size_t bodies)
{
    return 2 * bodies + ((size_t)1 << 20);
}

#endif
