/* What the strategy's numba code calls to make arrays, to free them and to reshape them. */
#include <stdlib.h>

#include "programs.h"

/* numba's code counts references in the first field, and reads the last two. */
typedef struct {
    size_t references;
    void *unused[2];
    void *data;
    size_t size;
} array_memory;

HIDDEN array_memory *frodokem_NRT_MemInfo_alloc_aligned(size_t size, unsigned alignment) {
    array_memory *memory = malloc(sizeof *memory + alignment + size);
    if (memory) {
        uint8_t *start = (uint8_t *)(memory + 1);
        *memory = (array_memory){.references = 1, .data = start + (-(uintptr_t)start & (alignment - 1)), .size = size};
    }
    return memory;
}

HIDDEN array_memory *frodokem_NRT_MemInfo_alloc(size_t size) { return frodokem_NRT_MemInfo_alloc_aligned(size, 16); }

/* An array never leaves the thread that made it. */
HIDDEN void frodokem_NRT_release(array_memory *memory) {
    if (!memory || --memory->references) return;
    frodokem_wipe(memory->data, memory->size);
    free(memory);
}

/* For the arguments of an exception. */
HIDDEN void *frodokem_NRT_Allocate(size_t size) { return malloc(size); }
HIDDEN void frodokem_NRT_Free(void *start) { free(start); }

/* numba reshapes only contiguous arrays. This refuses one that is contiguous by columns. */
HIDDEN int frodokem_numba_attempt_nocopy_reshape(int64_t axes, const int64_t *shape, const int64_t *strides,
                                                 int64_t new_axes, const int64_t *new_shape, int64_t *new_strides,
                                                 int64_t itemsize, int by_columns) {
    for (int64_t axis = axes - 1, stride = itemsize; axis >= 0; stride *= shape[axis--])
        if (shape[axis] > 1 && strides[axis] != stride) return 0;
    for (int64_t axis = new_axes - 1, stride = itemsize; axis >= 0; stride *= new_shape[axis--])
        new_strides[axis] = stride;
    return !by_columns;
}
