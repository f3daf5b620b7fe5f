#include "src/nbody/graft.h"

enum { MAX_CHILDREN = 8 };

typedef struct grafting {
    tf_cell *joints;
    uint32_t count;
} grafting;

/* A joint has no bounds, so every walk opens it. Returns how many a path down from it can hold. */
static uint32_t join(grafting *g, uint32_t joint, const uint32_t *roots, uint32_t count)
{
    const uint32_t children = TF_MIN(count, MAX_CHILDREN), first = count > 1 ? g->count : roots[0];
    g->joints[joint] =
        (tf_cell){.mass = 1, .radius = INFINITY, .first = first, .children = (uint16_t)children};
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

void tf_graft(const tf_outline *outlines, const size_t *begin, int ranks, tf_cell *joints,
              tf_sources *sources)
{
    uint32_t roots[TF_MAX_SPECIES][ranks * TF_MAX_SPECIES], counts[TF_MAX_SPECIES] = {0}, deepest = 0;
    tf_species *species = &sources->species;
    *species = (tf_species){0};
    for (int rank = 0; rank < ranks; rank++)
        for (uint32_t root = 0; root < outlines[rank].roots && begin[rank + 1] > begin[rank]; root++) {
            int s = 0;
            while (s < species->count && species->softening[s] != outlines[rank].softening[root])
                s++;
            species->count = TF_MAX(species->count, s + 1);
            species->softening[s] = outlines[rank].softening[root];
            roots[s][counts[s]++] = (uint32_t)(tf_room_for_joints(ranks) + begin[rank] + root);
            deepest = TF_MAX(deepest, outlines[rank].depth);
        }
    grafting g = {joints, (uint32_t)species->count};
    for (int s = 0; s < species->count; s++) {
        const uint32_t depth = deepest + join(&g, (uint32_t)s, roots[s], counts[s]);
        sources->depth = TF_MAX(sources->depth, depth);
    }
}
