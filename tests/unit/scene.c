#include "tests/unit/scene.h"

#include "src/ics/profiles.h"

tf_device *device_under_test;

static void *zeros(size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    require(memory, "out of memory");
    return memory;
}

scene *scene_new(uint32_t count, double softening)
{
    scene *s = zeros(1, sizeof *s);
    s->count = count;
    s->bodies = zeros(count, sizeof *s->bodies);
    s->force = zeros(count, sizeof *s->force);
    s->classes = (tf_softening_classes){.count = 1, .begin = {0, count}, .softening = {softening}};
    s->law = (tf_gravity_law){.G = 1, .shape = TF_PLUMMER_KERNEL};
    for (uint32_t row = 0; row < count; row++)
        s->bodies[row].mass = 1.0 / count;
    return s;
}

void scene_free(scene *s)
{
    tf_solver_free(&s->solver);
    tf_arena_release(&s->arena);
    free(s->bodies);
    free(s->force);
    free(s->softenings);
    free(s);
}

static void draw(scene *s, tf_profile_kind kind, uint32_t first, uint32_t count, uint64_t seed)
{
    double *velocities = zeros(count, 3 * sizeof *velocities);
    const tf_profile profile = {
        .kind = kind, .G = 1, .mass = (double)count / s->count, .radius = 1, .seed = seed};
    assert_ok(tf_realise_profile(&profile, tf_all_of((tf_particles){count, s->bodies + first, velocities}),
                                 &error));
    free(velocities);
}

void scene_draw_plummer(scene *s, uint32_t first, uint32_t count, uint64_t seed)
{
    draw(s, TF_PLUMMER, first, count, seed);
}
void scene_draw_cube(scene *s, uint64_t seed)
{
    draw(s, TF_UNIFORM_CUBE, 0, s->count, seed);
}

static double decades(tf_random *random, double low, double high)
{
    return pow(10, low + (high - low) * tf_random_uniform(random));
}

scene *scene_random(uint64_t seed)
{
    tf_random random = tf_random_stream(seed, 0);
    scene *s = scene_new((uint32_t)decades(&random, 0.5, 3.5), 0);
    const double scale = decades(&random, -10, 20), mass_scale = decades(&random, -10, 40);
    s->law = (tf_gravity_law){decades(&random, -8, 5), (tf_softening_kernel)(seed % 2)};
    s->classes.count = 1 + (int)(seed % 3);
    for (int k = 0; k < s->classes.count; k++) {
        s->classes.begin[k + 1] = s->count * (uint32_t)(k + 1) / (uint32_t)s->classes.count;
        s->classes.softening[k] = tf_random_uniform(&random) < 0.3 ? 0 : scale * decades(&random, -8, 0);
    }
    for (uint32_t first = 0, count; first < s->count; first += count) {
        count = 1 + (uint32_t)(tf_random_bits(&random) % (s->count - first));
        scene_draw_plummer(s, first, count, tf_random_bits(&random));
        const double size = decades(&random, -9, 0), mass = mass_scale * decades(&random, -4, 0);
        for (int a = 0; a < 3; a++) {
            const double centre = tf_random_uniform(&random);
            for (tf_body *body = s->bodies + first; body < s->bodies + first + count; body++) {
                body->position[a] = scale * (centre + size * body->position[a]);
                body->mass = mass;
            }
        }
    }
    return s;
}

void scene_load(scene *s)
{
    tf_device *device = device_under_test;
    s->arena.is_scattered = true;
    TF_DECLARE(&s->arena, "bodies", TF_LASTING, s->device_bodies, s->count);

    TF_DECLARE(&s->arena, "forces", TF_LASTING, s->device_force, s->count);
    if (s->softenings)
        TF_DECLARE(&s->arena, "softenings", TF_LASTING, s->device_softenings, s->count);
    s->solver.options.has_softenings = s->softenings;
    s->solver.options.law = s->law;
    s->solver.options.max_sources = s->count;
    s->solver.options.use = TF_FOR_MANY_PASSES;
    tf_solver_declare_tree(&s->solver, &s->arena);
    assert_ok(tf_solver_declare_forces(&s->solver, &s->arena, &error));
    assert_ok(tf_arena_allocate(&s->arena, device, &error));

    double mass = 0;
    for (uint32_t row = 0; row < s->count; row++)
        mass += s->bodies[row].mass;
    assert_ok(tf_upload(device, s->device_bodies, s->bodies, s->count * sizeof *s->bodies, &error));

    if (s->softenings)
        assert_ok(
            tf_upload(device, s->device_softenings, s->softenings, s->count * sizeof *s->softenings, &error));
    tf_solver_set_sources(&s->solver,
                          (tf_body_set){s->device_bodies, s->count, s->classes, s->device_softenings});
    assert_ok(tf_solver_build(&s->solver, mass, &error));
}

static void solve(scene *s, tf_method method, bool is_first)
{
    s->solver.options.method = method;
    s->request.force = s->device_force;
    s->request.is_first = is_first;
    assert_ok(tf_solver_evaluate(&s->solver, &s->request, &error));
    assert_ok(tf_download(device_under_test, s->force, s->device_force, s->count * sizeof *s->force, &error));
}

void scene_solve_directly(scene *s)
{
    solve(s, TF_DIRECT_SUM, true);
}

void scene_solve_to(scene *s, double accuracy)
{
    s->solver.options.accuracy = accuracy;
    solve(s, TF_CHECKED_WALK, true);
    assert_true(s->solver.accuracy.calibrations > 0);
}

void scene_solve_again(scene *s)
{
    solve(s, TF_CHECKED_WALK, false);
}

void scene_solve_by(scene *s, tf_opening opening)
{
    s->solver.options.opening = opening;
    solve(s, TF_PLAIN_WALK, true);
}

void *fetch(const void *from, size_t bytes)
{
    void *copy = zeros(bytes, 1);
    assert_ok(tf_download(device_under_test, copy, from, bytes, &error));
    return copy;
}

void *on_device(const void *from, size_t bytes)
{
    void *memory = NULL;
    assert_ok(device_under_test->ops->allocate(device_under_test, bytes, &memory, &error));
    assert_ok(tf_upload(device_under_test, memory, from, bytes, &error));
    return memory;
}

void discard(void *memory)
{
    device_under_test->ops->release(device_under_test, memory);
}

/* The mass within r, and minus the potential, of a unit mass. The spline's follow from its density. */
static void reference_pair(tf_softening_kernel shape, long double softening, long double r,
                           long double *enclosed, long double *psi)
{
    const long double h = 2.8L * softening, u = r / h, u2 = u * u, u3 = u2 * u;
    if (shape == TF_PLUMMER_KERNEL || r >= h) {
        *psi = 1 / sqrtl(r * r + (shape == TF_PLUMMER_KERNEL ? softening * softening : 0));
        *enclosed = r * *psi * r * *psi * r * *psi;
    } else if (u < 0.5L) {
        *enclosed = 32 * u3 / 3 - 192 * u3 * u2 / 5 + 32 * u3 * u3;
        *psi = (14.0L / 5 - 16 * u2 / 3 + 48 * u2 * u2 / 5 - 32 * u3 * u2 / 5) / h;
    } else {
        *enclosed = 64 * u3 / 3 - 48 * u2 * u2 + 192 * u3 * u2 / 5 - 32 * u3 * u3 / 3 - 1.0L / 15;
        *psi = (16.0L / 5 - 1 / (15 * u) - 32 * u2 / 3 + 16 * u3 - 48 * u2 * u2 / 5 + 32 * u3 * u2 / 15) / h;
    }
}

static double softening_of(const scene *s, uint32_t row)
{
    return s->softenings ? s->softenings[row] : s->classes.softening[tf_class_of(&s->classes, row)];
}

tf_force reference_force(const scene *s, const double position[3], double softening, uint32_t self)
{
    long double sum[4] = {0};
    for (uint32_t row = 0; row < s->count; row++) {
        const tf_body *body = &s->bodies[row];
        if (row == self || body->mass == 0)
            continue;
        long double d[3], enclosed = 0, psi = 0;
        for (int a = 0; a < 3; a++)
            d[a] = (long double)body->position[a] - position[a];
        const long double r = sqrtl(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
        reference_pair(s->law.shape, fmax(softening, softening_of(s, row)), r, &enclosed, &psi);
        const long double pull = r > 0 ? body->mass * enclosed / (r * r * r) : 0;
        for (int a = 0; a < 3; a++)
            sum[a] += pull * d[a];
        sum[3] -= body->mass * psi;
    }
    const long double G = s->law.G;
    return (tf_force){{(double)(G * sum[0]), (double)(G * sum[1]), (double)(G * sum[2])},
                      (double)(G * sum[3])};
}

double relative_error(const tf_force *found, const tf_force *expected)
{
    const double *a = found->acceleration, *b = expected->acceleration;
    const double difference = hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
    require(isfinite(difference) && isfinite(found->potential), "a field is not finite");
    return difference == 0 ? 0 : difference / hypot(hypot(b[0], b[1]), b[2]);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

errors scene_errors(const scene *s, uint32_t most)
{
    const uint32_t count = TF_MIN(s->count, most);
    double *all = zeros(count, sizeof *all);
    errors found = {0};
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t row = (uint32_t)((uint64_t)k * s->count / count);
        const tf_force expected = reference_force(s, s->bodies[row].position, softening_of(s, row), row);
        all[k] = relative_error(&s->force[row], &expected);
        found.largest_in_potential =
            fmax(found.largest_in_potential, fabs(s->force[row].potential / expected.potential - 1));
    }
    qsort(all, count, sizeof *all, ascending);
    found.p99 = all[(size_t)ceil(0.99 * (count - 1))];
    found.largest = all[count - 1];
    free(all);
    return found;
}

void scene_assert_accurate(scene *s, uint32_t most)
{
    scene_load(s);
    scene_solve_to(s, 1e-3);
    const errors found = scene_errors(s, most);
    assert_at_most(found.p99, 1e-3);
    assert_at_most(found.largest_in_potential, 1e-3);
    assert_false(s->solver.accuracy.is_direct);
}
