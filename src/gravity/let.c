#include "src/gravity/let.h"

#include <stdlib.h>
#include <string.h>

tf_status tf_let_declare(tf_let *self, uint32_t bodies, uint32_t max_regions, int ranks, tf_arena *arena,
                         tf_error *error)
{
    const size_t n = (size_t)ranks, guess = bodies / 16 + tf_room_for_top_cells(ranks);
    self->arena = arena;
    self->selection.room = (uint32_t)guess;
    TF_DECLARE(arena, "LET boxes", TF_SCRATCH, self->boxes, n * TF_MAX_LET_BOXES);
    TF_DECLARE(arena, "LET nodes", TF_SCRATCH, self->selection.nodes, guess);
    TF_DECLARE(arena, "picks by depth", TF_SCRATCH, self->selection.at_depth, 64);
    TF_DECLARE(arena, "LET counts", TF_SCRATCH, self->selection.counts, n);
    TF_DECLARE(arena, "LET offsets", TF_SCRATCH, self->offsets, n);
    TF_DECLARE(arena, "leaving cells", TF_SCRATCH, self->leaving_cells, guess);
    TF_DECLARE(arena, "leaving bodies", TF_SCRATCH, self->leaving_bodies, 2 * guess);
    TF_DECLARE(arena, "foreign cells", TF_SCRATCH, self->cells, guess);
    TF_DECLARE(arena, "foreign bodies", TF_SCRATCH, self->bodies, 2 * guess);
    TF_DECLARE(arena, "leaving softenings", TF_SCRATCH, self->leaving_softenings, 1);
    TF_DECLARE(arena, "foreign softenings", TF_SCRATCH, self->softenings, 1);
    self->headers = malloc(n * sizeof *self->headers);
    self->all_boxes = malloc(n * TF_MAX_LET_BOXES * sizeof *self->all_boxes);
    if (!self->headers || !self->all_boxes)
        return TF_OUT_OF_MEMORY(error);
    TF_TRY(tf_route_open(&self->cell_exchange.route, ranks, error));
    TF_TRY(tf_route_open(&self->body_exchange.route, ranks, error));
    TF_TRY(tf_route_open(&self->softening_exchange.route, ranks, error));
    return tf_let_boxes_declare(&self->own_boxes, max_regions, arena, error);
}

void tf_let_free(tf_let *self)
{
    tf_let_boxes_free(&self->own_boxes);
    free(self->headers);
    free(self->all_boxes);
    tf_exchange_close(&self->cell_exchange);
    tf_exchange_close(&self->body_exchange);
    tf_exchange_close(&self->softening_exchange);
}

static tf_status share_headers(tf_let *self, const tf_sources *sources, tf_error *error)
{
    tf_device *device = self->arena->device;
    tf_let_header own = {self->own_boxes.count, sources->depth};
    tf_cell roots[TF_MAX_CLASSES];
    TF_TRY(tf_download(device, roots, sources->cells, (size_t)sources->classes.count * sizeof *roots, error));
    for (int s = 0; s < sources->classes.count; s++)
        if (roots[s].mass > 0) {
            own.root_cell[own.roots] = (uint32_t)s;
            own.softening[own.roots++] = sources->classes.softening[s];
        }
    return tf_comm_allgather(device->comm, &own, sizeof own, self->headers, error);
}

static tf_status share_boxes(tf_let *self, tf_error *error)
{
    tf_device *device = self->arena->device;
    uint32_t most = 0;
    for (int rank = 0; rank < device->comm->size; rank++)
        most = TF_MAX(most, self->headers[rank].boxes);
    self->selection.boxes = self->boxes;
    self->selection.boxes_per_rank = most;
    const size_t bytes = most * sizeof *self->boxes;
    TF_TRY(tf_comm_allgather(device->comm, self->own_boxes.boxes, bytes, self->all_boxes, error));
    return tf_upload(device, self->boxes, self->all_boxes, bytes * (size_t)device->comm->size, error);
}

/* Sets `*nodes` to the number of cells selected, or to more than the room if they did not fit. */
static tf_status try_to_select(tf_let *self, tf_let_count *counts, size_t *nodes, tf_error *error)
{
    tf_device *device = self->arena->device;
    const tf_comm *comm = device->comm;
    const tf_let_selection *selection = &self->selection;
    const tf_let_header *own = &self->headers[comm->rank];
    const size_t count_bytes = (size_t)comm->size * sizeof *counts;
    tf_let_node roots[comm->size * TF_MAX_CLASSES];
    uint32_t at_depth[own->depth + 1];
    memset(at_depth, 0, sizeof at_depth);
    for (int rank = 0; rank < comm->size; rank++) {
        counts[rank] = (tf_let_count){rank != comm->rank && self->headers[rank].boxes > 0 ? own->roots : 0};
        for (uint32_t root = 0; root < counts[rank].cells; root++)
            roots[at_depth[0]++] = (tf_let_node){own->root_cell[root], (uint32_t)rank, root, TF_NO_CELL};
    }
    TF_TRY(tf_arena_reserve(self->arena, &selection->at_depth, sizeof at_depth, error));
    TF_TRY(tf_upload(device, selection->nodes, roots, at_depth[0] * sizeof *roots, error));
    TF_TRY(tf_upload(device, selection->at_depth, at_depth, sizeof at_depth, error));
    TF_TRY(tf_upload(device, selection->counts, counts, count_bytes, error));
    TF_TRY(device->kernels->select_let(device, selection, error));
    TF_TRY(tf_download(device, counts, selection->counts, count_bytes, error));
    *nodes = 0;
    for (int rank = 0; rank < comm->size; rank++)
        *nodes += counts[rank].cells;
    return TF_OK;
}

static tf_status check_fits_int32(size_t count, tf_error *error)
{
    return count < INT32_MAX ? TF_OK : TF_FAIL(error, "a rank would trade over 2^31 cells or bodies");
}

static tf_status select_let(tf_let *self, tf_let_count *counts, tf_error *error)
{
    tf_let_selection *selection = &self->selection;
    for (size_t nodes = 0;;) {
        TF_TRY(try_to_select(self, counts, &nodes, error));
        if (nodes <= selection->room)
            return TF_OK;
        TF_TRY(check_fits_int32(nodes, error));
        selection->room = (uint32_t)(2 * nodes);
        TF_TRY(tf_arena_regrow(self->arena, &selection->nodes, selection->room * sizeof *selection->nodes,
                               error));
    }
}

/* Sets both routes. Senders learn where their LETs will lie, and so can write links that are valid there. */
static tf_status agree_on_offsets(tf_let *self, const tf_let_count *leaving, tf_error *error)
{
    tf_device *device = self->arena->device;
    const int ranks = device->comm->size;
    const tf_route *cells = &self->cell_exchange.route, *bodies = &self->body_exchange.route;
    tf_let_count arriving[ranks], offered[ranks];
    tf_let_offsets offsets[ranks];
    TF_TRY(tf_comm_alltoall(device->comm, leaving, sizeof *leaving, arriving, error));
    for (int rank = 0; rank < ranks; rank++) {
        offered[rank] = (tf_let_count){(uint32_t)(tf_room_for_top_cells(ranks) + cells->in[rank]),
                                       (uint32_t)(TF_POISON_BODIES + bodies->in[rank])};
        cells->out[rank + 1] = cells->out[rank] + leaving[rank].cells;
        cells->in[rank + 1] = cells->in[rank] + arriving[rank].cells;
        bodies->out[rank + 1] = bodies->out[rank] + leaving[rank].bodies;
        bodies->in[rank + 1] = bodies->in[rank] + arriving[rank].bodies;
    }
    TF_TRY(check_fits_int32(TF_MAX(cells->in[ranks], bodies->in[ranks]), error));
    TF_TRY(tf_comm_alltoall(device->comm, offered, sizeof *offered, arriving, error));
    for (int rank = 0; rank < ranks; rank++)
        offsets[rank] = (tf_let_offsets){cells->out[rank], bodies->out[rank], arriving[rank]};
    return tf_upload(device, self->offsets, offsets, sizeof offsets, error);
}

/* The bodies' own softening lengths go the same way as the bodies. */
static tf_status route_softenings(tf_let *self, tf_error *error)
{
    const size_t ranks = (size_t)self->arena->device->comm->size;
    const tf_route *bodies = &self->body_exchange.route, *route = &self->softening_exchange.route;
    memcpy(route->out, bodies->out, (ranks + 1) * sizeof *route->out);
    memcpy(route->in, bodies->in, (ranks + 1) * sizeof *route->in);
    TF_TRY(
        tf_arena_reserve(self->arena, &self->leaving_softenings, route->out[ranks] * sizeof(double), error));
    TF_TRY(tf_arena_reserve(self->arena, &self->softenings,
                            (TF_POISON_BODIES + route->in[ranks]) * sizeof(double), error));
    return tf_fill(self->arena->device, self->softenings, 0, TF_POISON_BODIES * sizeof(double), error);
}

static tf_status pack_and_send(tf_let *self, tf_error *error)
{
    tf_arena *arena = self->arena;
    tf_device *device = arena->device;
    const int ranks = device->comm->size;
    const tf_route *cells = &self->cell_exchange.route, *bodies = &self->body_exchange.route;
    const size_t top_cells = tf_room_for_top_cells(ranks);
    TF_TRY(tf_arena_reserve(arena, &self->leaving_cells, cells->out[ranks] * sizeof(tf_cell), error));
    TF_TRY(tf_arena_reserve(arena, &self->leaving_bodies, bodies->out[ranks] * sizeof(tf_body), error));
    TF_TRY(tf_arena_reserve(arena, &self->cells, (top_cells + cells->in[ranks]) * sizeof(tf_cell), error));
    TF_TRY(tf_arena_reserve(arena, &self->bodies, (TF_POISON_BODIES + bodies->in[ranks]) * sizeof(tf_body),
                            error));
    const bool has_lengths = self->selection.sources.softenings;
    if (has_lengths)
        TF_TRY(route_softenings(self, error));
    const tf_let_packing packing = {
        self->selection.sources, self->selection.nodes, (uint32_t)cells->out[ranks], self->offsets,
        self->leaving_cells,     self->leaving_bodies,  self->leaving_softenings};
    TF_TRY(device->kernels->pack_let(device, &packing, error));
    TF_TRY(tf_exchange_send(&self->cell_exchange, device, sizeof(tf_cell), self->leaving_cells,
                            self->cells + top_cells, error));
    if (has_lengths)
        TF_TRY(tf_exchange_send(&self->softening_exchange, device, sizeof(double), self->leaving_softenings,
                                self->softenings + TF_POISON_BODIES, error));
    return tf_exchange_send(&self->body_exchange, device, sizeof(tf_body), self->leaving_bodies,
                            self->bodies + TF_POISON_BODIES, error);
}

tf_status tf_let_send(tf_let *self, const tf_walk *walk, const tf_key_range *key_range, tf_error *error)
{
    tf_device *device = self->arena->device;
    tf_let_count counts[device->comm->size];
    self->selection.sources = walk->sources;
    self->selection.opening = walk->opening;
    self->selection.law = walk->law;
    TF_TRY(tf_make_let_boxes(&self->own_boxes, device, walk, key_range, error));
    TF_TRY(share_headers(self, &walk->sources, error));
    TF_TRY(share_boxes(self, error));
    TF_TRY(select_let(self, counts, error));
    TF_TRY(agree_on_offsets(self, counts, error));
    return pack_and_send(self, error);
}

tf_status tf_let_receive(tf_let *self, tf_sources *sources, tf_error *error)
{
    tf_device *device = self->arena->device;
    tf_cell top_cells[tf_room_for_top_cells(device->comm->size)];
    tf_body poison[TF_POISON_BODIES];
    for (int k = 0; k < TF_POISON_BODIES; k++)
        poison[k] = (tf_body){{NAN, NAN, NAN}, sources->mass_unit};
    memset(top_cells, 0, sizeof top_cells);
    *sources = (tf_sources){self->bodies, .cells = self->cells, .mass_unit = sources->mass_unit,
                            .point_length = sources->point_length,
                            .softenings = sources->softenings ? self->softenings : NULL};
    tf_merge_lets(self->headers, self->cell_exchange.route.in, device->comm->size, top_cells, sources);
    TF_TRY(tf_exchange_receive(&self->cell_exchange, error));
    if (sources->softenings)
        TF_TRY(tf_exchange_receive(&self->softening_exchange, error));
    TF_TRY(tf_exchange_receive(&self->body_exchange, error));
    TF_TRY(tf_upload(device, self->cells, top_cells, sizeof top_cells, error));
    return tf_upload(device, self->bodies, poison, sizeof poison, error);
}
