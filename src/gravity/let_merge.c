/* Joins the LETs that other ranks have sent into one tree for each softening class. */
#include "src/gravity/let.h"

enum { MAX_CHILDREN = 8 };

typedef struct top_tree {
    tf_cell *top_cells;
    uint32_t count;
} top_tree;

/* A top cell has no bounds, so every walk opens it. Returns the height of the subtree. */
static uint32_t join(top_tree *g, uint32_t top_cell, const uint32_t *roots, uint32_t count)
{
    const uint32_t children = TF_MIN(count, MAX_CHILDREN), first = count > 1 ? g->count : roots[0];
    g->top_cells[top_cell] =
        (tf_cell){.mass = 1, .radius = INFINITY, .first = first, .children = (uint8_t)children};
    if (count <= 1)
        return 1;
    g->count += children;
    uint32_t depth = 0;
    for (uint32_t child = 0; child < children; child++) {
        const uint32_t begin = count * child / children, end = count * (child + 1) / children;
        const uint32_t below = join(g, first + child, roots + begin, end - begin);
        depth = TF_MAX(depth, below);
    }
    return depth + 1;
}

void tf_merge_lets(const tf_let_header *headers, const size_t *begin, int ranks, tf_cell *top_cells,
                   tf_sources *sources)
{
    uint32_t roots[TF_MAX_CLASSES][ranks * TF_MAX_CLASSES], counts[TF_MAX_CLASSES] = {0}, deepest = 0;
    tf_softening_classes *classes = &sources->classes;
    *classes = (tf_softening_classes){0};
    for (int rank = 0; rank < ranks; rank++)
        for (uint32_t root = 0; root < headers[rank].roots && begin[rank + 1] > begin[rank]; root++) {
            int s = 0;
            while (s < classes->count && classes->softening[s] != headers[rank].softening[root])
                s++;
            classes->count = TF_MAX(classes->count, s + 1);
            classes->softening[s] = headers[rank].softening[root];
            roots[s][counts[s]++] = (uint32_t)(tf_room_for_top_cells(ranks) + begin[rank] + root);
            deepest = TF_MAX(deepest, headers[rank].depth);
        }
    top_tree g = {top_cells, (uint32_t)classes->count};
    for (int s = 0; s < classes->count; s++) {
        const uint32_t depth = deepest + join(&g, (uint32_t)s, roots[s], counts[s]);
        sources->depth = TF_MAX(sources->depth, depth);
    }
}
