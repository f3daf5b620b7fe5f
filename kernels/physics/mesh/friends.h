/* Friends of friends (Davis et al. 1985) in a periodic box: a search of the tree for each body, and a
 * disjoint-set forest without locks (Jaiganesh and Burtscher 2018).
 *
 * A body's parent comes before it in tree order. So a group's root is its first body, whichever thread has
 * linked what. */
#ifndef TF_PHYSICS_MESH_FRIENDS_H
#define TF_PHYSICS_MESH_FRIENDS_H

#include "kernels/physics/tree.h"

enum { TF_MAX_LINKING_DEPTH = 96 };

typedef struct tf_linking {
    tf_tree tree; /* of one class, with its spans, and no deeper than TF_MAX_LINKING_DEPTH */
    double box, length;
    uint32_t *parents; /* in tree order */
    uint32_t *roots;   /* by row */
} tf_linking;

TF_INLINE void tf_start_set(const tf_linking *work, size_t body)
{
    work->parents[body] = (uint32_t)body;
}

/* Halves the path. Another thread's shortcut may be overwritten, but only by one that is as true. */
TF_INLINE uint32_t tf_root_of(const tf_linking *work, uint32_t body)
{
    volatile uint32_t *parents = work->parents;
    for (uint32_t parent; (parent = parents[body]) != body;) {
        const uint32_t grandparent = parents[parent];
        if (grandparent != parent)
            parents[body] = grandparent;
        body = grandparent;
    }
    return body;
}

/* Returns a member that was then the root. */
TF_INLINE uint32_t tf_unite(const tf_linking *work, uint32_t a, uint32_t b)
{
    for (;;) {
        a = tf_root_of(work, a);
        b = tf_root_of(work, b);
        if (a == b || TF_ATOMIC_REPLACE(&work->parents[TF_MAX(a, b)], TF_MAX(a, b), TF_MIN(a, b)))
            return TF_MIN(a, b);
    }
}

TF_INLINE double tf_periodic_distance2(const double x[3], const double y[3], double box, double per_box)
{
    double d[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        d[a] = TF_NEAREST_IMAGE(x[a] - y[a], box, per_box);
    return tf_inner(d, d);
}

/* Links a body with its friends that come before it. Tracers have none. */
TF_INLINE void tf_link_friends(const tf_linking *work, size_t body)
{
    const tf_tree *tree = &work->tree;
    const tf_body own = tree->bodies[body];
    const double length = work->length, per_box = 1 / work->box;
    uint32_t next[TF_MAX_LINKING_DEPTH + 1], end[TF_MAX_LINKING_DEPTH + 1], root = (uint32_t)body;
    next[0] = 0;
    end[0] = own.mass > 0;
    for (int depth = 0; depth >= 0;) {
        if (next[depth] == end[depth] || tree->spans[next[depth]].begin >= body) {
            depth--;
            continue;
        }
        const uint32_t first = tree->spans[next[depth]].begin;
        const tf_cell *cell = &tree->cells[next[depth]++];
        const double distance2 = tf_periodic_distance2(own.position, cell->centre, work->box, per_box),
                     farthest = length + cell->radius, nearest = length - cell->radius;
        if (cell->mass == 0 || distance2 > farthest * farthest)
            continue;
        if (cell->radius < 0.49 * length && distance2 < nearest * nearest) { /* all of them are friends */
            root = tf_unite(work, root, first);
            continue;
        }
        for (uint32_t other = first; other < first + cell->bodies && other < body; other++)
            if (tree->bodies[other].mass > 0 &&
                tf_periodic_distance2(own.position, tree->bodies[other].position, work->box, per_box) <=
                    length * length)
                root = tf_unite(work, root, other);
        next[++depth] = cell->first;
        end[depth] = cell->first + cell->children;
    }
}

TF_INLINE void tf_label_body(const tf_linking *work, size_t body)
{
    work->roots[work->tree.order[body]] = tf_root_of(work, (uint32_t)body);
}

#endif
