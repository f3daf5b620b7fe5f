/* When a run on several ranks migrates its bodies and decomposes its domain anew, and what that has cost. */
#include "src/nbody/model.h"

/* A new decomposition costs about this share of a step on a GPU, and leaves this imbalance. */
static const double cost_of_cuts = 0.1, unavoidable_excess = 0.01;

/* Without a tree, bodies never migrate between ranks. */
static bool migrates(const tf_run *run)
{
    return run->ranks > 1 && ((const tf_nbody *)run->state)->builds_trees;
}

tf_status tf_rebalance_plan(tf_run *run, tf_error *error)
{
    tf_rebalance *self = &((tf_nbody *)run->state)->rebalance;
    if (!migrates(run))
        return TF_OK;
    self->timer = tf_run_add_timer(run, "migration", NULL);
    tf_domain *domain = &self->domain;
    const size_t ranks = (size_t)run->ranks;
    TF_TRY(tf_domain_declare(domain, &run->store, error));
    tf_keep_for_ranks(run, "domain", "grid", (tf_array){TF_FLOAT64, 2, 3, .data = &domain->key_range.grid});
    tf_keep_for_ranks(run, "domain", "cuts", (tf_array){TF_UINT64, ranks + 1, .data = domain->cuts});
    tf_keep_for_ranks(run, "domain", "work", (tf_array){TF_INT64, ranks, .data = domain->work});
    /* Checkpoints call a global index a place. */
    tf_keep_for_ranks(run, "domain", "is_by_place", (tf_array){TF_INT64, 1, .data = &domain->is_by_index});
    tf_keep_for_ranks(run, "domain", "lost_steps", (tf_array){TF_FLOAT64, 1, .data = &domain->lost_steps});
    tf_domain_take_range(domain, tf_rank(run->comm));
    /* At the start nearly all rows leave through pinned memory, and as many arrive. */
    run->host_bytes += domain->host_bytes + 2 * tf_store_column_bytes(&run->store);
    return tf_migration_declare(&self->migration, &run->store, error);
}

void tf_rebalance_free(tf_rebalance *rebalance)
{
    tf_domain_free(&rebalance->domain);
    tf_exchange_close(&rebalance->migration.exchange);
}

static tf_local_rows local_rows_of(const tf_run *run)
{
    const tf_nbody *nbody = run->state;
    return (tf_local_rows){nbody->count, (uint32_t)run->comm->rank, nbody->bodies, run->store.global_indices,
                           tf_clock_has_moved(&run->clock) ? nbody->levels.of_row : NULL};
}

static tf_status close_step(tf_rebalance *self, const tf_run *run, tf_error *error)
{
    tf_domain *domain = &self->domain;
    double busiest = 0, mean = 0;
    for (int rank = 0; rank < run->ranks; rank++) {
        busiest = fmax(busiest, (double)domain->work[rank]);
        mean += (double)domain->work[rank] / run->ranks;
    }
    if (self->step_ends > 0) {
        self->busiest_work += busiest;
        self->mean_work += mean;
    }
    if (domain->is_by_index) /* the bodies may have spread enough for another try */
        domain->lost_steps += unavoidable_excess;
    else if (mean > 0)
        domain->lost_steps += fmax(busiest / mean - 1 - unavoidable_excess, 0);
    if (domain->lost_steps > cost_of_cuts)
        return tf_domain_cut(domain, &run->store, local_rows_of(run),
                             domain->is_by_index ? TF_BY_NUMBER : TF_BY_WORK, error);
    for (int rank = 0; rank < run->ranks; rank++)
        domain->work[rank] = 0;
    return TF_OK;
}

/* If a rank lacks room for its bodies, the domain is cut by number, and then by index, which always fits. */
static tf_status migrate(tf_rebalance *self, tf_run *run, tf_error *error)
{
    bool fits = false;
    if (tf_domain_is_cut(&self->domain))
        TF_TRY(tf_migrate(&self->migration, local_rows_of(run),
                          tf_decomposition_of(&self->domain, run->ranks), &fits, error));
    for (tf_cut_rule rule = TF_BY_NUMBER; !fits; rule = TF_BY_INDEX) {
        TF_TRY(tf_domain_cut(&self->domain, &run->store, local_rows_of(run), rule, error));
        TF_TRY(tf_migrate(&self->migration, local_rows_of(run),
                          tf_decomposition_of(&self->domain, run->ranks), &fits, error));
    }
    if (self->domain.is_by_index && !self->has_warned)
        tf_say(&run->log, TF_WARNING,
               "too many bodies are at one spot to divide them by position. The results are right, but every "
               "rank needs most of the others' bodies");
    self->has_warned = self->has_warned || self->domain.is_by_index;
    return TF_OK;
}

static tf_status count_types(const tf_rebalance *self, const tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    uint64_t global_indices[TF_TYPES + 1] = {0};
    uint32_t begin[TF_TYPES + 1];
    for (int type = 0; type < TF_TYPES; type++)
        global_indices[type + 1] = global_indices[type] + (uint64_t)nbody->count_of_type[type];
    TF_TRY(tf_count_rows_before(&self->migration, global_indices, TF_TYPES + 1, begin, error));
    for (int type = 0; type < TF_TYPES; type++)
        nbody->own_of_type[type] = begin[type + 1] - begin[type];
    nbody->count = begin[TF_TYPES];
    nbody->classes = tf_classes_of(nbody, nbody->own_of_type);
    return TF_OK;
}

tf_status tf_rebalance_rows(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    tf_rebalance *self = &nbody->rebalance;
    if (!migrates(run) || nbody->passes.kind != TF_FULL_PASS)
        return TF_OK;
    const bool ends_step = run->clock.tick == 0 && tf_clock_has_moved(&run->clock);
    const int64_t before = run->comm->bytes_received;
    TF_TRY(tf_switch_timer(run->device, self->timer, error));
    if (ends_step && tf_domain_is_cut(&self->domain))
        TF_TRY(close_step(self, run, error));
    TF_TRY(migrate(self, run, error));
    if (self->step_ends > 0)
        self->migrated_bytes += run->comm->bytes_received - before;
    if (ends_step) {
        self->last_bytes = run->comm->bytes_received;
        self->first_bytes = self->step_ends++ > 0 ? self->first_bytes : self->last_bytes;
    }
    return count_types(self, run, error);
}

tf_status tf_rebalance_report(tf_run *run, tf_error *error)
{
    const tf_rebalance *self = &((const tf_nbody *)run->state)->rebalance;
    if (self->mean_work == 0)
        return TF_OK;
    int64_t sums[] = {self->last_bytes - self->first_bytes, self->migrated_bytes}, most = sums[0];
    TF_TRY(tf_comm_allreduce(run->comm, TF_SUM, sums, TF_COUNT(sums), error));
    TF_TRY(tf_comm_allreduce(run->comm, TF_MAXIMUM, &most, 1, error));
    const double steps = (double)(self->step_ends - 1);
    tf_say(&run->log, TF_NOTE, "balance: the busiest rank had %.1f%% more work than the mean",
           100 * (self->busiest_work / self->mean_work - 1));
    tf_say(&run->log, TF_NOTE,
           "received in each step: %s by the mean rank, %s of it in migration; %s by the one that got most",
           tf_bytes((double)sums[0] / steps / run->ranks).text,
           tf_bytes((double)sums[1] / steps / run->ranks).text, tf_bytes((double)most / steps).text);
    return TF_OK;
}
