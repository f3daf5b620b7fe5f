/* What the operating system says about this machine. */
#ifndef TF_BASE_HOST_H
#define TF_BASE_HOST_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Seconds since an arbitrary moment; never goes back. */
double tf_wall_seconds(void);

/* Memory that this process can still take: the least of what the machine, its control groups (a Slurm
 * job's --mem, a container) and its address-space limit allow. */
size_t tf_host_free_bytes(void);

/* memcpy on all threads, which share the cost of first touching the pages too. */
void tf_copy_in_parallel(void *to, const void *from, size_t bytes);

/* Memory for `free`, aligned to a page, or NULL. Large blocks ask for huge pages, whose first touch is
 * much quicker. */
void *tf_allocate_pages(size_t bytes);

/* Makes the system map all of them now, on all threads. */
void tf_touch_pages(void *memory, size_t bytes);

enum { TF_FEW_ROWS = 1 << 16 }; /* a loop over no more is not worth sharing among threads */

#ifdef __cplusplus
}
#endif

#endif
