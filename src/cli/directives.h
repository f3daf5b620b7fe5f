/* The user's own options for sbatch, from --sbatch. One value of that flag may hold several. */
#ifndef TF_CLI_DIRECTIVES_H
#define TF_CLI_DIRECTIVES_H

#include <stdbool.h>

/* Each takes the flag's values, which end with NULL. */
bool tf_asks_for_gpus(const char *const *options);
bool tf_asks_for_memory(const char *const *options);

/* Prints a line for each, quoted for sbatch. A --gres would replace the script's own, so `gpus`, if that is
 * above 0, is added to it. */
void tf_print_own_directives(const char *const *options, int gpus);

#endif
