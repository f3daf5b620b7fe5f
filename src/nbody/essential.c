#include "src/nbody/essential.h"

#include <stdlib.h>
#include <string.h>

tf_status tf_essentials_declare(tf_essentials *self, uint32_t bodies, uint32_t most_regions, int ranks,
                                tf_arena *arena, tf_error *error)
{
    const size_t n = (size_t)ranks, guess = bodies / 16 + tf_room_for_joints(ranks);
    self->arena = arena;
    self->picking.room = (uint32_t)guess;
    TF_DECLARE(arena, "zones", TF_SCRATCH, self->zones, n * TF_MAX_ZONES);
    TF_DECLARE(arena, "picks", TF_SCRATCH, self->picking.picks, guess);
    TF_DECLARE(arena, "picks by depth", TF_SCRATCH, self->picking.at_depth, 64);
    TF_DECLARE(arena, "parcels", TF_SCRATCH, self->picking.parcels, n);
    TF_DECLARE(arena, "addresses", TF_SCRATCH, self->addresses, n);
    TF_DECLARE(arena, "leaving cells", TF_SCRATCH, self->leaving_cells, guess);
    TF_DECLARE(arena, "leaving bodies", TF_SCRATCH, self->leaving_bodies, 2 * guess);
    TF_DECLARE(arena, "foreign cells", TF_SCRATCH, self->cells, guess);
    TF_DECLARE(arena, "foreign bodies", TF_SCRATCH, self->bodies, 2 * guess);
    self->outlines = malloc(n * sizeof *self->outlines);
    self->all_zones = malloc(n * TF_MAX_ZONES * sizeof *self->all_zones);
    if (!self->outlines || !self->all_zones)
        return TF_OUT_OF_MEMORY(error);
    TF_TRY(tf_route_open(&self->cell_channel.route, ranks, error));
    TF_TRY(tf_route_open(&self->body_channel.route, ranks, error));
    return tf_zoning_declare(&self->zoning, most_regions, arena, error);
}

void tf_essentials_free(tf_essentials *self)
{
    tf_zoning_free(&self->zoning);
    free(self->outlines);
    free(self->all_zones);
    tf_channel_close(&self->cell_channel);
    tf_channel_close(&self->body_channel);
}

static tf_status share_outlines(tf_essentials *self, const tf_sources *sources, tf_error *error)
{
    tf_device *device = self->arena->device;
    tf_outline own = {self->zoning.count, sources->depth};
    tf_cell roots[TF_MAX_SPECIES];
    TF_TRY(tf_download(device, roots, sources->cells, (size_t)sources->species.count * sizeof *roots, error));
    for (int s = 0; s < sources->species.count; s++)
        if (roots[s].mass > 0) {
            own.root_cell[own.roots] = (uint32_t)s;
            own.softening[own.roots++] = sources->species.softening[s];
        }
    return tf_team_gather(device->team, &own, sizeof own, self->outlines, error);
}

static tf_status share_zones(tf_essentials *self, tf_error *error)
{
    tf_device *device = self->arena->device;
    uint32_t most = 0;
    for (int rank = 0; rank < device->team->size; rank++)
        most = TF_MAX(most, self->outlines[rank].zones);
    self->picking.zones = self->zones;
    self->picking.zones_per_rank = most;
    const size_t bytes = most * sizeof *self->zones;
    TF_TRY(tf_team_gather(device->team, self->zoning.zones, bytes, self->all_zones, error));
    return tf_upload(device, self->zones, self->all_zones, bytes * (size_t)device->team->size, error);
}

/* Leaves how many picks there are, or at least that there are too many. */
static tf_status try_to_pick(tf_essentials *self, tf_parcel *parcels, size_t *picks, tf_error *error)
{
    tf_device *device = self->arena->device;
    const tf_team *team = device->team;
    const tf_picking *picking = &self->picking;
    const tf_outline *own = &self->outlines[team->rank];
    const size_t parcel_bytes = (size_t)team->size * sizeof *parcels;
    tf_pick roots[team->size * TF_MAX_SPECIES];
    uint32_t at_depth[own->depth + 1];
    memset(at_depth, 0, sizeof at_depth);
    for (int rank = 0; rank < team->size; rank++) {
        parcels[rank] = (tf_parcel){rank != team->rank && self->outlines[rank].zones > 0 ? own->roots : 0};
        for (uint32_t root = 0; root < parcels[rank].cells; root++)
            roots[at_depth[0]++] = (tf_pick){own->root_cell[root], (uint32_t)rank, root, TF_NO_CELL};
    }
    TF_TRY(tf_arena_reserve(self->arena, &picking->at_depth, sizeof at_depth, error));
    TF_TRY(tf_upload(device, picking->picks, roots, at_depth[0] * sizeof *roots, error));
    TF_TRY(tf_upload(device, picking->at_depth, at_depth, sizeof at_depth, error));
    TF_TRY(tf_upload(device, picking->parcels, parcels, parcel_bytes, error));
    TF_TRY(tf_sharing_of(device)->pick(device, picking, error));
    TF_TRY(tf_download(device, parcels, picking->parcels, parcel_bytes, error));
    *picks = 0;
    for (int rank = 0; rank < team->size; rank++)
        *picks += parcels[rank].cells;
    return TF_OK;
}

static tf_status require_numbers(size_t count, tf_error *error)
{
    return count < INT32_MAX ? TF_OK : TF_FAIL(error, "a rank would trade over 2^31 cells or bodies");
}

static tf_status pick(tf_essentials *self, tf_parcel *parcels, tf_error *error)
{
    tf_picking *picking = &self->picking;
    for (size_t picks = 0;;) {
        TF_TRY(try_to_pick(self, parcels, &picks, error));
        if (picks <= picking->room)
            return TF_OK;
        TF_TRY(require_numbers(picks, error));
        picking->room = (uint32_t)(2 * picks);
        TF_TRY(tf_arena_regrow(self->arena, &picking->picks, picking->room * sizeof *picking->picks, error));
    }
}

/* Sets both routes. The senders learn where their parcels will lie, so that no link has to be mended there.
 */
static tf_status address(tf_essentials *self, const tf_parcel *leaving, tf_error *error)
{
    tf_device *device = self->arena->device;
    const int ranks = device->team->size;
    const tf_route *cells = &self->cell_channel.route, *bodies = &self->body_channel.route;
    tf_parcel arriving[ranks], offered[ranks];
    tf_address addresses[ranks];
    TF_TRY(tf_team_swap(device->team, leaving, sizeof *leaving, arriving, error));
    for (int rank = 0; rank < ranks; rank++) {
        offered[rank] = (tf_parcel){(uint32_t)(tf_room_for_joints(ranks) + cells->in[rank]),
                                    (uint32_t)(TF_POISON_BODIES + bodies->in[rank])};
        cells->out[rank + 1] = cells->out[rank] + leaving[rank].cells;
        cells->in[rank + 1] = cells->in[rank] + arriving[rank].cells;
        bodies->out[rank + 1] = bodies->out[rank] + leaving[rank].bodies;
        bodies->in[rank + 1] = bodies->in[rank] + arriving[rank].bodies;
    }
    TF_TRY(require_numbers(TF_MAX(cells->in[ranks], bodies->in[ranks]), error));
    TF_TRY(tf_team_swap(device->team, offered, sizeof *offered, arriving, error));
    for (int rank = 0; rank < ranks; rank++)
        addresses[rank] = (tf_address){cells->out[rank], bodies->out[rank], arriving[rank]};
    return tf_upload(device, self->addresses, addresses, sizeof addresses, error);
}

static tf_status pack_and_send(tf_essentials *self, tf_error *error)
{
    tf_arena *arena = self->arena;
    tf_device *device = arena->device;
    const int ranks = device->team->size;
    const tf_route *cells = &self->cell_channel.route, *bodies = &self->body_channel.route;
    const size_t joints = tf_room_for_joints(ranks);
    TF_TRY(tf_arena_reserve(arena, &self->leaving_cells, cells->out[ranks] * sizeof(tf_cell), error));
    TF_TRY(tf_arena_reserve(arena, &self->leaving_bodies, bodies->out[ranks] * sizeof(tf_body), error));
    TF_TRY(tf_arena_reserve(arena, &self->cells, (joints + cells->in[ranks]) * sizeof(tf_cell), error));
    TF_TRY(tf_arena_reserve(arena, &self->bodies, (TF_POISON_BODIES + bodies->in[ranks]) * sizeof(tf_body),
                            error));
    const tf_packing packing = {self->picking.sources, self->picking.picks, (uint32_t)cells->out[ranks],
                                self->addresses,       self->leaving_cells, self->leaving_bodies};
    TF_TRY(tf_sharing_of(device)->pack(device, &packing, error));
    TF_TRY(tf_channel_send(&self->cell_channel, device, sizeof(tf_cell), self->leaving_cells,
                           self->cells + joints, error));
    return tf_channel_send(&self->body_channel, device, sizeof(tf_body), self->leaving_bodies,
                           self->bodies + TF_POISON_BODIES, error);
}

tf_status tf_essentials_send(tf_essentials *self, const tf_walk *walk, const tf_territory *territory,
                             tf_error *error)
{
    tf_device *device = self->arena->device;
    tf_parcel parcels[device->team->size];
    self->picking.sources = walk->sources;
    self->picking.opening = walk->opening;
    TF_TRY(tf_draw_zones(&self->zoning, device, walk, territory, error));
    TF_TRY(share_outlines(self, &walk->sources, error));
    TF_TRY(share_zones(self, error));
    TF_TRY(pick(self, parcels, error));
    TF_TRY(address(self, parcels, error));
    return pack_and_send(self, error);
}

tf_status tf_essentials_receive(tf_essentials *self, tf_sources *sources, tf_error *error)
{
    tf_device *device = self->arena->device;
    tf_cell joints[tf_room_for_joints(device->team->size)];
    tf_body poison[TF_POISON_BODIES];
    for (int k = 0; k < TF_POISON_BODIES; k++)
        poison[k] = (tf_body){{NAN, NAN, NAN}, sources->mass_unit};
    memset(joints, 0, sizeof joints);
    *sources = (tf_sources){self->bodies, .cells = self->cells, .mass_unit = sources->mass_unit,
                            .point_length = sources->point_length};
    tf_graft(self->outlines, self->cell_channel.route.in, device->team->size, joints, sources);
    TF_TRY(tf_channel_receive(&self->cell_channel, error));
    TF_TRY(tf_channel_receive(&self->body_channel, error));
    TF_TRY(tf_upload(device, self->cells, joints, sizeof joints, error));
    return tf_upload(device, self->bodies, poison, sizeof poison, error);
}
