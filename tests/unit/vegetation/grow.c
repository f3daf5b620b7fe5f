/* The vegetation's kernels. tests/system/test_vegetation.py compares their values with a reference. */
#include "src/vegetation/vegetation.h"
#include "tests/unit/scene.h"

static const tf_vegetation_parameters vegetation = {0.5, 0.75, 0.01, 0.2, 0.002, 0.1, 0.2, 2,   0.005,
                                                    0.3, 500,  0.6,  0.7, 0.1,   10,  0.2, 0.4, 2};

/* Random fields, moved by so many cells along both axes. */
static tf_grid grid_on_device(uint32_t nx, uint32_t ny, bool is_float32, uint32_t shift)
{
    static const double typical[TF_GRID_FIELDS] = {300, 0.3, 1};
    tf_grid grid = {nx, ny, is_float32};
    const size_t cells = tf_grid_cells(&grid);
    void *values = malloc(TF_GRID_FIELDS * tf_plane_bytes(&grid));
    require(values, "out of memory");
    for (size_t k = 0; k < TF_GRID_FIELDS * cells; k++) {
        tf_random random =
            tf_random_stream(k / cells, (k % cells / nx + shift) % ny * nx + (k % nx + shift) % nx);
        const double value = typical[k / cells] * (0.5 + tf_random_uniform(&random));
        if (is_float32)
            ((float *)values)[k] = (float)value;
        else
            ((double *)values)[k] = value;
    }
    grid.values = on_device(values, TF_GRID_FIELDS * tf_plane_bytes(&grid));
    free(values);
    return grid;
}

static void sum_cells(tf_grid grid, double sums[TF_GRID_SUMS])
{
    static const double cleared[TF_GRID_PARTS * TF_GRID_SUMS];
    const tf_grid_sum request = {grid, vegetation, 0, on_device(cleared, sizeof cleared)};
    assert_ok(device_under_test->kernels->sum_cells(device_under_test, &request, &error));
    double *parts = fetch(request.parts, sizeof cleared);
    for (size_t k = 0; k < TF_COUNT(cleared); k++)
        sums[k % TF_GRID_SUMS] += parts[k];
    free(parts);
    discard(request.parts);
}

/* For the caller to free. */
static double *field_of(tf_grid grid, int field)
{
    const size_t bytes = tf_grid_cells(&grid) * sizeof(double);
    void *cleared = calloc(1, bytes);
    require(cleared, "out of memory");
    const tf_coarsening coarsening = {grid, field, 1, grid.nx, grid.ny, on_device(cleared, bytes)};
    assert_ok(device_under_test->kernels->coarsen(device_under_test, &coarsening, &error));
    double *values = fetch(coarsening.means, bytes);
    free(cleared);
    discard(coarsening.means);
    return values;
}

/* Checks the water's budget and the greatest head, and returns the new nutrient. */
static double *take_step(uint32_t nx, uint32_t ny, bool is_float32, uint32_t shift)
{
    const tf_kernels *kernels = device_under_test->kernels;
    const tf_grid from = grid_on_device(nx, ny, is_float32, shift),
                  to = grid_on_device(nx, ny, is_float32, 0);
    const tf_growth growth = {from, to.values, vegetation, 1e-3,
                              on_device((uint32_t[TF_EXTREMES]){0}, TF_EXTREMES * sizeof(uint32_t))};
    assert_ok((is_float32 ? kernels->grow_32 : kernels->grow_64)(device_under_test, &growth, &error));
    double before[TF_GRID_SUMS] = {0}, after[TF_GRID_SUMS] = {0}, highest = 0;
    sum_cells(from, before);
    sum_cells(to, after);
    const double cells = (double)tf_grid_cells(&from);
    assert_near(before[TF_SUM_COVERED], cells, 0);
    assert_near(vegetation.porosity * (after[TF_HEAD] - before[TF_HEAD]),
                growth.dt * (cells * vegetation.precipitation - before[TF_SUM_LOST_WATER]),
                cells * (is_float32 ? 3e-8 : 1e-15));
    double *heads = field_of(from, TF_HEAD), *nutrient = field_of(to, TF_NUTRIENT);
    float *extremes = fetch(growth.extremes, TF_EXTREMES * sizeof(float));
    for (size_t k = 0; k < tf_grid_cells(&from); k++)
        highest = fmax(highest, heads[k]);
    assert_true(extremes[TF_MOST_HEAD] == (float)highest);
    free(heads);
    free(extremes);
    discard(growth.extremes);
    discard(from.values);
    discard(to.values);
    return nutrient;
}

static void a_step_conserves_water_and_has_no_edges(void **state)
{
    static const uint32_t shapes[][2] = {{1, 1}, {2, 3}, {129, 17}, {300, 1}, {1, 70}, {513, 35}};
    for (size_t k = 0; k < 2 * TF_COUNT(shapes); k++) {
        const uint32_t nx = shapes[k / 2][0], ny = shapes[k / 2][1], shift = 5;
        double *plain = take_step(nx, ny, k % 2, 0), *moved = take_step(nx, ny, k % 2, shift);
        for (size_t cell = 0; cell < (size_t)nx * ny; cell++)
            assert_near(moved[cell], plain[(cell / nx + shift) % ny * nx + (cell % nx + shift) % nx],
                        k % 2 ? 1e-6 : 1e-14);
        free(plain);
        free(moved);
    }
}

int run_vegetation_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_step_conserves_water_and_has_no_edges)};
    return cmocka_run_group_tests_name("vegetation", tests, NULL, NULL);
}
