#include "src/potentials/orbits.h"

#include <stdlib.h>

/* Of a step's error, over the size of the orbits. */
static const double tolerance = 1e-11, rough_error = 1e-7;
enum { MOST_STEPS = 1 << 22 };

void tf_follow_orbit(const tf_field_list *fields, double from, double to, int64_t steps, double state[6])
{
    const double dt = (to - from) / (double)steps;
    for (int64_t step = 0; step <= steps && steps > 0; step++) {
        tf_force force = {{0}};
        for (size_t k = 0; k < fields->count; k++)
            tf_add_field(&force, fields->at[k], NULL, from + (double)step * dt, state);
        for (int a = 0; a < 3; a++) {
            state[3 + a] += (step == 0 || step == steps ? dt / 2 : dt) * force.acceleration[a];
            state[a] += step < steps ? dt * state[3 + a] : 0;
        }
    }
}

typedef struct states {
    double time, of[TF_MAX_FIELDS][6];
} states;

static void find_host(const tf_orbit_request *request, const states *now, const tf_field *host,
                      double state[6])
{
    for (size_t k = 0; k < request->count; k++)
        for (size_t j = 0; j < request->movers[k].carried.count; j++)
            if (request->movers[k].carried.at[j] == host) {
                memcpy(state, now->of[k], sizeof now->of[k]);
                return;
            }
    tf_field_state_at(host, now->time, state);
}

static tf_force force_on(const tf_orbit_request *request, const states *now, size_t own)
{
    const tf_mover *mover = &request->movers[own];
    const double *state = now->of[own];
    tf_force force = {{0}};
    for (size_t k = 0; k < request->others.count; k++)
        tf_add_field(&force, request->others.at[k], NULL, now->time, state);
    for (size_t k = 0; k < request->count; k++)
        for (size_t j = 0; k != own && j < request->movers[k].carried.count; j++)
            tf_add_field(&force, request->movers[k].carried.at[j], now->of[k], now->time, state);
    if (!mover->friction)
        return force;
    double relative[6] = {0}, amplitude = 1;
    find_host(request, now, mover->friction->host, relative);
    for (int a = 0; a < 6; a++)
        relative[a] = state[a] - relative[a];
    if (mover->amplitude)
        tf_time_table_at(mover->amplitude, now->time, &amplitude);
    tf_add_friction(force.acceleration, mover->friction, amplitude * mover->friction->GM, now->time,
                    relative);
    return force;
}

/* The classical step of Runge and Kutta. */
static states step_by(const tf_orbit_request *request, const states *start, double step)
{
    static const double weights[] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}, ahead[] = {0.5, 0.5, 1, 1};
    states end = *start, probes[2] = {*start};
    for (int stage = 0; stage < 4; stage++) {
        const states *probe = &probes[stage % 2];
        states *next = &probes[1 - stage % 2];
        for (size_t k = 0; k < request->count; k++) {
            const tf_force force = force_on(request, probe, k);
            for (int a = 0; a < 6; a++) {
                const double change = step * (a < 3 ? probe->of[k][3 + a] : force.acceleration[a - 3]);
                end.of[k][a] += weights[stage] * change;
                next->of[k][a] = start->of[k][a] + ahead[stage] * change;
            }
        }
        next->time = start->time + ahead[stage] * step;
    }
    end.time = start->time + step;
    return end;
}

/* Velocities count as the distances that they cover in a step. */
static double relative_difference(size_t count, const states *one, const states *other, double step)
{
    double difference = 0, size = 0;
    for (size_t k = 0; k < count; k++)
        for (int a = 0; a < 6; a++) {
            difference += fabs((one->of[k][a] - other->of[k][a]) * (a < 3 ? 1 : step));
            size += fabs(one->of[k][a] * (a < 3 ? 1 : step));
        }
    return difference == 0 ? 0 : difference / size;
}

/* The steps so far: a time and all states for each. */
typedef struct history {
    double *rows;
    size_t count, room, width;
} history;

static tf_status record(history *h, const states *now, tf_error *error)
{
    if (h->count == MOST_STEPS)
        return TF_REFUSE(error, "this orbit takes more than %d steps to follow", MOST_STEPS);
    if (h->count == h->room) {
        double *rows = realloc(h->rows, 2 * (h->room + 1) * h->width * sizeof *rows);
        if (!rows)
            return TF_OUT_OF_MEMORY(error);
        h->rows = rows;
        h->room = 2 * (h->room + 1);
    }
    memcpy(h->rows + h->count++ * h->width, now, h->width * sizeof *h->rows);
    return TF_OK;
}

/* Goes at least one step beyond `until`, in the direction of the sign. A step is compared with its two
 * halves. */
static tf_status follow(const tf_orbit_request *request, states now, double sign, double until, history *h,
                        double *rough, tf_error *error)
{
    for (double size = request->shortest; sign * (now.time - until) <= request->shortest;) {
        const double step = sign * size;
        const states whole = step_by(request, &now, step), half = step_by(request, &now, step / 2),
                     halves = step_by(request, &half, step / 2);
        const double miss = relative_difference(request->count, &halves, &whole, step);
        if (!isfinite(miss) && size == request->shortest)
            return TF_REFUSE(error,
                             "this orbit meets the centre of an external field, where that is not finite");
        if (miss <= tolerance || size == request->shortest) {
            *rough = miss > rough_error && isnan(*rough) ? now.time : *rough;
            now = halves;
            TF_TRY(record(h, &now, error));
        }
        const double factor = isfinite(miss) ? fmin(fmax(0.8 * pow(tolerance / miss, 0.2), 0.2), 2) : 0.2;
        size = fmin(fmax(size * factor, request->shortest), request->longest);
    }
    return TF_OK;
}

/* The first `earlier` rows go backwards from the given time, and the rest forwards. */
static tf_status make_path(tf_mover *mover, size_t number, const history *h, size_t earlier, tf_error *error)
{
    double *values = malloc(7 * (h->count + 1) * sizeof *values);
    if (!values)
        return TF_OUT_OF_MEMORY(error);
    double *rates = values + 4 * h->count;
    for (size_t k = 0; k < h->count; k++) {
        const double *row = h->rows + (k < earlier ? earlier - 1 - k : k) * h->width,
                     *state = row + 1 + 6 * number;
        values[4 * k] = row[0];
        memcpy(values + 4 * k + 1, state, 3 * sizeof *state);
        memcpy(rates + 3 * k, state + 3, 3 * sizeof *state);
    }
    mover->path.centre = (tf_time_table){h->count, 3, values, rates};
    for (size_t k = 0; k < mover->carried.count; k++)
        mover->carried.at[k]->centre = mover->path.centre;
    return TF_OK;
}

tf_status tf_follow_movers(const tf_orbit_request *request, double *rough, tf_error *error)
{
    states given = {request->given};
    for (size_t k = 0; k < request->count; k++)
        memcpy(given.of[k], request->movers[k].state, sizeof given.of[k]);
    history h = {.width = 1 + 6 * request->count};
    *rough = NAN;
    tf_status status = record(&h, &given, error);
    if (status == TF_OK)
        status = follow(request, given, -1, fmin(request->first, request->given), &h, rough, error);
    const size_t earlier = h.count;
    if (status == TF_OK)
        status = follow(request, given, 1, fmax(request->last, request->given), &h, rough, error);
    for (size_t k = 0; k < request->count && status == TF_OK; k++)
        status = make_path(&request->movers[k], k, &h, earlier, error);
    free(h.rows);
    return status;
}

void tf_mover_free(tf_mover *mover)
{
    free((void *)mover->path.centre.values);
}
