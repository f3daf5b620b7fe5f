#include "src/domain/decompose.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "src/comm/splitters.h"
#include "src/particles/view.h"

/* For each rank. Work is known to about 1%, so a cut may move by 1 / LEEWAY of a share to a round key. */
enum { SAMPLE_POINTS = 8192, ROOM = 4 * SAMPLE_POINTS, LEEWAY = 512 };

typedef struct weighed {
    int64_t key, weight;
} weighed;

typedef struct tf_domain_sample {
    size_t count;
    tf_sample_point points[ROOM];
    int64_t weights[ROOM];
    weighed sorted[ROOM];
    uint64_t keys[ROOM];
    int64_t weight_below[ROOM + 1];
} domain_sample;

void tf_domain_take_range(tf_domain *domain, int rank)
{
    domain->key_range.low = domain->is_by_index ? 0 : domain->cuts[rank];
    domain->key_range.end = domain->is_by_index ? TF_KEY_END : domain->cuts[rank + 1];
}

tf_status tf_domain_declare(tf_domain *domain, const tf_store *store, tf_error *error)
{
    const size_t ranks = (size_t)store->ranks;
    domain->cuts = calloc(ranks + 1, sizeof *domain->cuts);
    domain->work = calloc(ranks, sizeof *domain->work);
    domain->sample = malloc(domain->host_bytes = sizeof *domain->sample);
    if (!domain->cuts || !domain->work || !domain->sample)
        return TF_OUT_OF_MEMORY(error);
    tf_arena *arena = store->arena;
    tf_bounding *bounding = &domain->bounding;
    bounding->workspace_bytes = tf_tree_workspace_bytes(0);
    TF_DECLARE(arena, "sample points", TF_SCRATCH, domain->sampling.points, ROOM);
    TF_DECLARE(arena, "sample size", TF_SCRATCH, domain->sampling.count, 1);
    TF_DECLARE(arena, "bounding box", TF_SCRATCH, bounding->box, 1);
    TF_DECLARE_BYTES(arena, "bounding workspace", TF_SCRATCH, bounding->workspace, bounding->workspace_bytes);
    const double share = (double)SAMPLE_POINTS * store->ranks / (double)store->total;
    domain->sampling.highest_hash = share < 1 ? (uint64_t)(share * 0x1p64) : UINT64_MAX;
    domain->sampling.room = ROOM;
    return TF_OK;
}

void tf_domain_free(tf_domain *domain)
{
    free(domain->cuts);
    free(domain->work);
    free(domain->sample);
}

tf_decomposition tf_decomposition_of(const tf_domain *domain, int ranks)
{
    return (tf_decomposition){domain->key_range.grid, domain->is_by_index, domain->cuts, (uint32_t)ranks};
}

tf_status tf_domain_charge(tf_domain *domain, tf_comm *comm, double own_work, tf_error *error)
{
    const int64_t own = (int64_t)own_work;
    int64_t all[comm->size];
    TF_TRY(tf_comm_allgather(comm, &own, sizeof own, all, error));
    for (int rank = 0; rank < comm->size; rank++)
        domain->work[rank] += all[rank];
    return TF_OK;
}

static tf_status draw_sample(tf_domain *domain, tf_device *device, tf_local_rows local, tf_error *error)
{
    domain_sample *sample = domain->sample;
    uint32_t count = 0;
    domain->sampling.local = local;
    TF_TRY(tf_fill(device, domain->sampling.count, 0, sizeof count, error));
    TF_TRY(device->kernels->sample_rows(device, &domain->sampling, error));
    TF_TRY(tf_download(device, &count, domain->sampling.count, sizeof count, error));
    sample->count = TF_MIN(count, ROOM);
    for (size_t k = 0; k < sample->count; k++)
        sample->weights[k] = 1;
    return tf_download(device, sample->points, domain->sampling.points,
                       sample->count * sizeof *sample->points, error);
}

/* The work that a rank has done is divided among the bodies of its key range, by their numbers of steps. */
static tf_status weigh_by_work(const tf_domain *domain, tf_comm *comm, tf_error *error)
{
    domain_sample *sample = domain->sample;
    const tf_decomposition domains = tf_decomposition_of(domain, comm->size);
    int64_t steps[comm->size];
    double all_work = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        steps[rank] = 0;
        all_work += (double)domain->work[rank];
    }
    for (size_t k = 0; k < sample->count; k++) {
        const tf_sample_point *r = &sample->points[k];
        sample->keys[k] = tf_owner_of(&domains, tf_decomposition_key(&domains, &r->body, r->global_index));
        steps[sample->keys[k]] += sample->weights[k] = (int64_t)1 << r->level;
    }
    TF_TRY(tf_comm_allreduce(comm, TF_SUM, steps, (size_t)comm->size, error));
    for (size_t k = 0; k < sample->count; k++) {
        const uint64_t owner = sample->keys[k];
        sample->weights[k] = 1 + (int64_t)(0x1p48 * (double)domain->work[owner] / fmax(all_work, 1) *
                                           (double)sample->weights[k] / (double)steps[owner]);
    }
    return TF_OK;
}

/* A rank with cheap bodies must still have room for them. Raising the lightest raises the mean: iterate. */
static tf_status raise_lightest(domain_sample *sample, tf_comm *comm, tf_error *error)
{
    const double fullest = 0.92 * TF_ROW_HEADROOM;
    for (int round = 0; round < 16; round++) {
        int64_t sums[] = {0, (int64_t)sample->count};
        for (size_t k = 0; k < sample->count; k++)
            sums[0] += sample->weights[k];
        TF_TRY(tf_comm_allreduce(comm, TF_SUM, sums, TF_COUNT(sums), error));
        const int64_t least = (int64_t)((double)sums[0] / (double)sums[1] / fullest);
        for (size_t k = 0; k < sample->count; k++)
            sample->weights[k] = TF_MAX(sample->weights[k], least);
    }
    return TF_OK;
}

/* The keys at which the shares of the weight in `sorted` are reached. */
static tf_status find_shares(domain_sample *sample, tf_comm *comm, const double *shares, size_t count,
                             uint64_t *found, tf_error *error)
{
    qsort(sample->sorted, sample->count, sizeof *sample->sorted, tf_by_id);
    sample->weight_below[0] = 0;
    for (size_t k = 0; k < sample->count; k++) {
        sample->keys[k] = (uint64_t)sample->sorted[k].key;
        sample->weight_below[k + 1] = sample->weight_below[k] + sample->sorted[k].weight;
    }
    int64_t total = sample->weight_below[sample->count], wanted[count];
    TF_TRY(tf_comm_allreduce(comm, TF_SUM, &total, 1, error));
    for (size_t k = 0; k < count; k++)
        wanted[k] = (int64_t)(shares[k] * (double)total);
    return tf_find_splitters(comm, (tf_sorted_keys){sample->count, sample->keys, sample->weight_below},
                             wanted, count, found, error);
}

/* Keys in the order of the numbers, which lose their last bit. */
typedef union real_bits {
    double real;
    uint64_t bits;
} real_bits;

static int64_t key_of_real(double real)
{
    const uint64_t bits = (real_bits){real}.bits;
    return (int64_t)((bits >> 63 ? ~bits : bits | 1ULL << 63) >> 1);
}

static double real_of_key(uint64_t key)
{
    return (real_bits){.bits = key >> 62 ? key << 1 ^ 1ULL << 63 : ~(key << 1)}.real;
}

/* The middle and the longest side of the box between the quartiles. */
static tf_status find_bulk(domain_sample *sample, tf_comm *comm, double middle[3], double *size,
                           tf_error *error)
{
    static const double quartiles[] = {0.25, 0.75};
    *size = 0;
    for (int a = 0; a < 3; a++) {
        uint64_t ends[2];
        for (size_t k = 0; k < sample->count; k++)
            sample->sorted[k] = (weighed){key_of_real(sample->points[k].body.position[a]), 1};
        TF_TRY(find_shares(sample, comm, quartiles, 2, ends, error));
        middle[a] = 0.5 * real_of_key(ends[0]) + 0.5 * real_of_key(ends[1]);
        *size = fmax(*size, real_of_key(ends[1]) - real_of_key(ends[0]));
    }
    return TF_OK;
}

/* The farthest that any body is from the middle, along any axis. */
static tf_status find_reach(tf_domain *domain, tf_device *device, const double middle[3], double *reach,
                            tf_error *error)
{
    tf_bounding *all = &domain->bounding;
    tf_box box;
    all->bodies = domain->sampling.local.bodies;
    all->count = domain->sampling.local.count;
    TF_TRY(device->kernels->bound(device, all, error));
    TF_TRY(tf_download(device, &box, all->box, sizeof box, error));
    *reach = 0;
    for (int a = 0; a < 3; a++)
        *reach = fmax(*reach, fmax(middle[a] - box.low[a], box.high[a] - middle[a]));
    int64_t farthest = key_of_real(*reach);
    TF_TRY(tf_comm_allreduce(device->comm, TF_MAXIMUM, &farthest, 1, error));
    *reach = real_of_key((uint64_t)farthest);
    return TF_OK;
}

/* The grid holds all bodies, unless a few far ones would cost the keys their resolution. The bulk sits a
 * third of the way in, where no large cell ends, so that a thin disc is not cut in its plane. A new grid
 * moves many bodies, so the old one stays while it serves. */
static tf_status fit_grid(tf_domain *domain, tf_device *device, tf_error *error)
{
    const double most_bulks = 4096;
    tf_box *grid = &domain->key_range.grid;
    double middle[3], bulk = 0, reach = 0;
    TF_TRY(find_bulk(domain->sample, device->comm, middle, &bulk, error));
    TF_TRY(find_reach(domain, device, middle, &reach, error));
    const double wanted = bulk > 0 ? fmin(4 * reach, most_bulks * bulk) : 4 * reach,
                 present = tf_longest_side(grid);
    const double side = fmax(wanted, 0x1p-40 * sqrt(tf_inner(middle, middle)) + DBL_MIN);
    bool serves = present > side / 2 && present < 2 * side;
    for (int a = 0; a < 3; a++)
        serves = serves && fabs(grid->low[a] + present / 3 - middle[a]) < side / 8;
    for (int a = 0; a < 3 && !serves; a++) {
        grid->low[a] = middle[a] - side / 3;
        grid->high[a] = grid->low[a] + side;
    }
    return TF_OK;
}

static tf_status cut_by_weight(tf_domain *domain, tf_comm *comm, tf_error *error)
{
    domain_sample *sample = domain->sample;
    const size_t ends = 2 * ((size_t)comm->size - 1);
    double shares[ends];
    uint64_t found[ends];
    for (size_t k = 0; k < sample->count; k++)
        sample->sorted[k] =
            (weighed){(int64_t)tf_morton_key(&sample->points[k].body, &domain->key_range.grid, TF_KEY_LEVELS),
                      sample->weights[k]};
    for (int rank = 1; rank < comm->size; rank++) {
        shares[2 * rank - 2] = (rank - 1.0 / LEEWAY) / comm->size;
        shares[2 * rank - 1] = (rank + 1.0 / LEEWAY) / comm->size;
    }
    TF_TRY(find_shares(sample, comm, shares, ends, found, error));
    for (int rank = 1; rank < comm->size; rank++)
        domain->cuts[rank] =
            found[2 * rank - 1] & ~(tf_differing_tail(found[2 * rank - 2], found[2 * rank - 1]) >> 1);
    domain->cuts[comm->size] = TF_KEY_END;
    return TF_OK;
}

tf_status tf_domain_cut(tf_domain *domain, const tf_store *store, tf_local_rows local, tf_cut_rule rule,
                        tf_error *error)
{
    tf_device *device = store->arena->device;
    tf_comm *comm = device->comm;
    if (rule == TF_BY_INDEX) {
        for (int rank = 0; rank <= comm->size; rank++)
            domain->cuts[rank] = tf_share(store->total, rank, comm->size).first;
    } else {
        TF_TRY(draw_sample(domain, device, local, error));
        if (rule == TF_BY_WORK) {
            TF_TRY(weigh_by_work(domain, comm, error));
            TF_TRY(raise_lightest(domain->sample, comm, error));
        }
        TF_TRY(fit_grid(domain, device, error));
        TF_TRY(cut_by_weight(domain, comm, error));
    }
    domain->is_by_index = rule == TF_BY_INDEX;
    domain->lost_steps = 0;
    memset(domain->work, 0, (size_t)comm->size * sizeof *domain->work);
    tf_domain_take_range(domain, comm->rank);
    return TF_OK;
}
