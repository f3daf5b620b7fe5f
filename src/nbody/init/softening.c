/* The bodies' own softening lengths, from the option softening_from of the init stages to the store. */
#include <inttypes.h>
#include <stdio.h>

#include "src/nbody/init.h"
#include "src/nbody/nbody.h"

tf_status tf_init_name_softening(tf_init *self, tf_error *error)
{
    if (!self->softening_from)
        return TF_OK;
    if (self->carried_count == TF_MAX_CARRIED)
        return TF_REFUSE(error, "it counts as one of the %d columns that carry may list", TF_MAX_CARRIED);
    if (strlen(self->softening_from) > TF_MAX_CARRIED_NAME)
        return TF_REFUSE(error, "a name may have at most %d letters", TF_MAX_CARRIED_NAME);
    tf_word *name = &self->carried[self->carried_count];
    snprintf(name->text, sizeof name->text, TF_CARRIED "%s", self->softening_from);
    return TF_OK;
}

bool tf_init_has_lengths(const tf_init *self, int own_type)
{
    return self->softening_from && self->header.carried[self->carried_count].types >> own_type & 1;
}

static const char *fault_of(double length, const tf_nbody *nbody)
{
    if (!(length >= 0 && isfinite(length)))
        return "is negative, missing or not finite";
    return length == 0 && tf_has_levels(&nbody->levels) && nbody->step_length == 0
               ? "is 0, and block steps follow from it: set integrate.length to the smallest scale that "
                 "matters"
               : NULL;
}

tf_status tf_init_take_lengths(const tf_init *self, const tf_run *run, const tf_portion parts[TF_TYPES],
                               tf_error *error)
{
    const tf_nbody *nbody = run->state;
    for (int type = 0; type < TF_TYPES; type++) {
        double *lengths = tf_particles_column(parts[type].rows, TF_SOFTENING_COLUMN).data;
        const bool is_own = tf_init_has_lengths(self, type);
        for (size_t row = 0; lengths && row < parts[type].rows.count; row++) {
            lengths[row] = is_own ? lengths[row] * self->factor[TF_LENGTH]
                                  : nbody->softening.value[tf_init_type(self, type)];
            const char *fault = is_own ? fault_of(lengths[row], nbody) : NULL;
            if (fault)
                return TF_REFUSE(error, "type %d, row %zu (ID %" PRId64 "): its softening length, %s, %s",
                                 type, parts[type].first + row, parts[type].rows.ids[row],
                                 self->softening_from, fault);
        }
    }
    return TF_OK;
}
