/* Rotations, as users give them: so many degrees about x, then about y, then about z, each anticlockwise. */
#ifndef TF_BASE_ROTATION_H
#define TF_BASE_ROTATION_H

#include <math.h>

typedef struct tf_rotation {
    double rows[3][3];
} tf_rotation;

static inline tf_rotation tf_rotation_by(const double degrees[3])
{
    tf_rotation rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int axis = 0; axis < 3; axis++) {
        const double cosine = cos(degrees[axis] * M_PI / 180), sine = sin(degrees[axis] * M_PI / 180);
        double *first = rotation.rows[(axis + 1) % 3], *second = rotation.rows[(axis + 2) % 3];
        for (int k = 0; k < 3; k++) {
            const double turned = cosine * first[k] - sine * second[k];
            second[k] = sine * first[k] + cosine * second[k];
            first[k] = turned;
        }
    }
    return rotation;
}

static inline void tf_rotate(const tf_rotation *rotation, double vector[3])
{
    const double x = vector[0], y = vector[1], z = vector[2];
    for (int a = 0; a < 3; a++)
        vector[a] = rotation->rows[a][0] * x + rotation->rows[a][1] * y + rotation->rows[a][2] * z;
}

#endif
