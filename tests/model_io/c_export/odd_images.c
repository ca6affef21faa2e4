/* Takes models through odd sizes, strides and formats, for the sanitizers. Link it with --wrap=calloc. */
#include "lisa.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

LISA_DECLARE_MODEL(lisa_model_0);  /* grey and upright, with slopes */
LISA_DECLARE_MODEL(lisa_model_6);  /* colour, turned */
LISA_DECLARE_MODEL(lisa_model_9);  /* grey cascades, one of them turned, and a colour verifier */
LISA_DECLARE_MODEL(lisa_model_12); /* colour cascades and a grey verifier */

static int allocations_left = -1; /* negative for any number */

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size)
{
    return allocations_left-- == 0 ? NULL : __real_calloc(count, size);
}

/* The same noise whatever the padding, in a block that ends with the last pixel. Returns a sum of what was found. */
static double detect(lisa_detector *detector, int width, int height, lisa_format format, int padding, int bottom_up)
{
    const int row_bytes = width * (format == LISA_GREY ? 1 : format <= LISA_BGR ? 3 : 4), pitch = row_bytes + padding;
    uint8_t *block = malloc((size_t)pitch * (height - 1) + row_bytes);
    uint8_t *top = bottom_up ? block + pitch * (height - 1) : block;
    const lisa_image image = {top, width, height, bottom_up ? -pitch : pitch, format};
    const lisa_object *objects;
    uint32_t noise = 1;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < row_bytes; x++)
            top[y * image.stride + x] = (uint8_t)((noise = noise * 1664525u + 1013904223u) >> 24);
    const int before = allocations_left, count = lisa_detect(detector, &image, &objects);
    assert(allocations_left == before);
    double sum = count;
    for (int index = 0; index < count; index++)
        sum += objects[index].box.centre_x + objects[index].box.centre_y + objects[index].score * objects[index].score;
    free(block);
    return sum;
}

static double try_size(const lisa_model *model, int width, int height, double min_size)
{
    lisa_options options = lisa_default_options(width, height);
    lisa_detector *detector;
    options.min_size = min_size;
    options.speed = width % 2;
    options.threshold = -DBL_MAX;
    assert(lisa_create(model, &options, &detector) == LISA_OK);
    const double sum = detect(detector, width, height, LISA_RGB, 0, 0);
    assert(sum >= 0 && detect(detector, 1, 1, LISA_BGRA, 0, 0) >= 0);
    if (width * height < 10000) {
        assert(detect(detector, width, height, LISA_RGB, 7, 0) == sum);
        assert(detect(detector, width, height, LISA_RGB, 13, 1) == sum);
        for (int format = LISA_GREY; format <= LISA_BGRA; format++)
            assert(detect(detector, width, height, (lisa_format)format, 1, 0) >= 0);
    }
    assert(detect(detector, width + 1, 1, LISA_GREY, 0, 0) == LISA_BAD_IMAGE);
    assert(detect(detector, width, 1, LISA_GREY, -1, 0) == LISA_BAD_IMAGE);
    lisa_destroy(detector);
    return sum;
}

static void try_limits(const lisa_model *model)
{
    lisa_options options = lisa_default_options(90, 70);
    lisa_detector *detector;
    options.max_survivors = 1;
    for (int allowed = 0;; allowed++) { /* each allocation fails in turn, and nothing leaks */
        allocations_left = allowed;
        const int error = lisa_create(model, &options, &detector);
        if (allocations_left >= 0)
            break;
        assert(error == LISA_NO_MEMORY && !detector);
    }
    allocations_left = -1;
    assert(detect(detector, 90, 70, LISA_BGR, 0, 0) == LISA_TOO_CROWDED);
    lisa_destroy(detector);
    options = lisa_default_options(100000, 100000);
    assert(lisa_create(model, &options, &detector) == LISA_BAD_OPTIONS);
    options = lisa_default_options(20000, 20000);
    options.min_size = 1;
    assert(lisa_create(model, &options, &detector) == LISA_BAD_OPTIONS);
}

int main(void)
{
    const lisa_model *models[] = {&lisa_model_0, &lisa_model_6, &lisa_model_9, &lisa_model_12};
    const int sizes[][2] = {{1, 1}, {1, 50}, {50, 1}, {2, 3}, {31, 33}, {68, 47}, {352, 24}, {353, 23}, {24, 353}};
    for (size_t index = 0; index < sizeof models / sizeof *models; index++) {
        double sum = 0;
        for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++)
            sum += try_size(models[index], sizes[size][0], sizes[size][1], 0);
        assert(sum > 0);
        try_size(models[index], 1, 1, 1);
        try_size(models[index], 7, 3, 1);
        try_limits(models[index]);
    }
    assert(try_size(&lisa_model_0, 40000, 10, 9) > 0);
    assert(try_size(&lisa_model_9, 40000, 10, 60) > 0);
    try_size(&lisa_model_6, 10, 40000, 60);
    puts("done");
    return 0;
}
