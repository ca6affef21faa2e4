/* The image at any scale. It is halved into octaves, and a level's tiles are interpolated from the next larger one. */
#include "lisa_internal.h"

#define WEIGHT_ONE 2048 /* of OpenCV's bilinear weights */
#define ROUNDING_ERROR 1e-9

/* ---- Octaves ---- */

static inline void split_row(const uint8_t *restrict source, int step, int width, uint8_t *restrict first,
                             uint8_t *restrict second, uint8_t *restrict third)
{
    for (int x = 0; x < width; x++, source += step) {
        first[x] = source[0];
        second[x] = source[1];
        third[x] = source[2];
    }
}

/* Colour pixels into row `y` of `target`, by ITU-R BT.601 in OpenCV's fixed point. */
CLONED_FOR("avx2")
static void convert_row(const uint8_t *source, lisa_format format, uint8_t *primaries, const lisa_picture *target,
                        int y)
{
    const int width = target->width;
    if (format == LISA_RGB || format == LISA_BGR) /* a constant step vectorises */
        split_row(source, 3, width, primaries, primaries + width, primaries + 2 * width);
    else
        split_row(source, 4, width, primaries, primaries + width, primaries + 2 * width);
    const int red_first = format == LISA_RGB || format == LISA_RGBA;
    const uint8_t *red = primaries + (red_first ? 0 : 2 * width);
    const uint8_t *green = primaries + width;
    const uint8_t *blue = primaries + (red_first ? 2 * width : 0);

    uint8_t *luma = target->pixels + (size_t)y * width;
    if (target->components == 1) {
        for (int x = 0; x < width; x++)
            luma[x] = (uint8_t)((9798 * red[x] + 19235 * green[x] + 3735 * blue[x] + (1 << 14)) >> 15);
        return;
    }
    for (int x = 0; x < width; x++)
        luma[x] = (uint8_t)((4899 * red[x] + 9617 * green[x] + 1868 * blue[x] + (1 << 13)) >> 14);
    for (int component = 1; component < 3; component++) {
        const uint8_t *primary = component == 1 ? red : blue;
        const int16_t gain = component == 1 ? 11682 : 9241;
        uint8_t *chroma = luma + (size_t)component * width * target->height;
        for (int x = 0; x < width; x++) {
            const int scaled = (int16_t)(primary[x] - luma[x]) * gain + (NEUTRAL_CHROMA << 14) + (1 << 13);
            chroma[x] = (uint8_t)MIN(MAX(scaled, 0) >> 14, 255);
        }
    }
}

static int halved(int length)
{
    return (int)lrint(MAX(length, 2) / 2.0);
}

/* Each block of 2 x 2 pixels becomes its mean. OpenCV rounds a block that sticks out of the image to even. */
CLONED_FOR("avx2")
static void halve(const lisa_picture *source, const lisa_picture *target)
{
    const int width = source->width, height = source->height, half_width = target->width;
    for (int row = 0; row < target->components * target->height; row++) {
        const int y = 2 * (row % target->height);
        const uint8_t *above = source->pixels + ((size_t)(row / target->height) * height + y) * width;
        const uint8_t *below = y + 1 < height ? above + width : above;
        uint8_t *means = target->pixels + (size_t)row * half_width;
        const int sticks_out = y + 1 >= MAX(height, 2);
        const int whole_blocks = sticks_out ? 0 : width / 2;
        for (int x = 0; x < whole_blocks; x++)
            means[x] = (uint8_t)((above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1] + 2) >> 2);
        for (int x = whole_blocks; x < half_width; x++) {
            const int right = MIN(2 * x + 1, width - 1);
            const int sum = above[2 * x] + above[right] + below[2 * x] + below[right];
            means[x] = (uint8_t)(sticks_out || width > 1 ? lrint(sum / 4.0) : (sum + 2) >> 2);
        }
    }
}

/* Gives each octave its size, and its place if there is memory. Returns the bytes that they take. */
static size_t lay_out(lisa_pyramid *pyramid, int width, int height, int components)
{
    size_t bytes = 0;
    for (pyramid->last = 0;; pyramid->last++, width = halved(width), height = halved(height)) {
        const lisa_picture octave = {pyramid->memory ? pyramid->memory + bytes : NULL, width, height, components};
        pyramid->octaves[pyramid->last] = octave;
        bytes += (size_t)width * height * components;
        if (width == 1 && height == 1)
            return bytes + 1; /* interpolation reads one byte more, with no weight */
    }
}

static void fill(lisa_pyramid *pyramid, const lisa_image *image, int components, uint8_t *primaries)
{
    lay_out(pyramid, image->width, image->height, image->format == LISA_GREY ? 1 : components);
    for (int y = 0; y < image->height; y++) {
        const uint8_t *row = image->pixels + y * image->stride;
        if (image->format == LISA_GREY)
            memcpy(pyramid->memory + (size_t)y * image->width, row, (size_t)image->width);
        else
            convert_row(row, image->format, primaries, &pyramid->octaves[0], y);
    }
    for (int number = 0; number < pyramid->last; number++)
        halve(&pyramid->octaves[number], &pyramid->octaves[number + 1]);
}

void lisa_prepare_pyramids(lisa_detector *self)
{
    const lisa_model *model = self->model;
    const int verifies_colour = model->verifier ? model->verifier->reads_colour : model->scans_colour;
    if (!model->scans_colour || !verifies_colour)
        self->grey.memory = ALLOCATE(self, lay_out(&self->grey, self->width, self->height, 1), uint8_t);
    if (model->scans_colour || verifies_colour)
        self->colour.memory = ALLOCATE(self, lay_out(&self->colour, self->width, self->height, 3), uint8_t);
    self->primaries = ALLOCATE(self, 3 * self->width, uint8_t);
}

void lisa_fill_pyramids(lisa_detector *self, const lisa_image *image)
{
    if (self->grey.memory)
        fill(&self->grey, image, 1, self->primaries);
    if (self->colour.memory)
        fill(&self->colour, image, 3, self->primaries);
}

/* ---- Levels ---- */

/* `zoom` is the level's pixels for each of the image's. */
lisa_level lisa_level_at(const lisa_pyramid *pyramid, double zoom)
{
    const int halvings = (int)MAX(0, floor(-log2(zoom) + ROUNDING_ERROR));
    const lisa_picture *octave = &pyramid->octaves[MIN(halvings, pyramid->last)];
    const double rest = ldexp(zoom, halvings);
    lisa_level level = {octave, 1, octave->width, octave->height};
    if (fabs(rest - 1) > ROUNDING_ERROR) {
        level.width = (int)lrint(octave->width * rest);
        level.height = (int)lrint(octave->height * rest);
        if (level.width != octave->width || level.height != octave->height) /* or else OpenCV only copies */
            level.pixel_size = 1 / rest;
    }
    return level;
}

/* For each column of a tile: the octave's pixel before it, and the weights of that pixel and of the next. */
typedef struct {
    int before[MAX_TILE_WIDTH];
    int16_t weights[MAX_TILE_WIDTH], next_weights[MAX_TILE_WIDTH];
} column_map;

/* The same for one `position` along the `length` of a level, whose border repeats. */
static inline int locate(int position, int length, double pixel_size, int16_t *weight, int16_t *next_weight)
{
    const float place = (float)((CLAMP(position, 0, length - 1) + 0.5) * pixel_size - 0.5);
    const float before = floorf(place);
    *weight = (int16_t)rintf((1 - (place - before)) * WEIGHT_ONE);
    *next_weight = (int16_t)rintf((place - before) * WEIGHT_ONE);
    return (int)before;
}

static inline void map_columns(const lisa_level *level, int left, int width, column_map *map)
{
    const int last = level->octave->width - 1;
    for (int x = 0; x < width; x++) {
        const int before = locate(left + x, level->width, level->pixel_size, map->weights + x, map->next_weights + x);
        map->before[x] = CLAMP(before, 0, last);
        if (before < 0 || before >= last) {
            map->weights[x] = WEIGHT_ONE;
            map->next_weights[x] = 0;
        }
    }
}

/* The shifts here and in `blend_rows` take the two weights' 22 bits off in OpenCV's steps. */
static inline void stretch_row(const uint8_t *source, const column_map *map, int width, int16_t *restrict target)
{
    uint8_t pairs[2 * MAX_TILE_WIDTH];
    /* Apart from the blending, so that the blending vectorises, and in eights, so that it unrolls. */
    for (ptrdiff_t begin = 0; begin < width; begin += 8)
        for (int x = 0; x < 8; x++)
            memcpy(pairs + 2 * (begin + x), source + map->before[begin + x], 2);
    for (int x = 0; x < width; x++)
        target[x] = (int16_t)((pairs[2 * x] * map->weights[x] + pairs[2 * x + 1] * map->next_weights[x]) >> 4);
}

static inline void blend_rows(const int16_t *above, int16_t weight, const int16_t *below, int16_t next_weight,
                              int width, uint8_t *restrict target)
{
    for (int x = 0; x < width; x++) {
        const int16_t upper = (int16_t)(above[x] * weight >> 16), lower = (int16_t)(below[x] * next_weight >> 16);
        target[x] = (uint8_t)((int16_t)(upper + lower + 2) >> 2);
    }
}

/* Bilinear: each row of the octave is stretched once, and each row of the tile blends two of those. */
CLONED_FOR("avx2")
static void interpolate(const lisa_level *level, const lisa_tile *tile)
{
    const lisa_picture *octave = level->octave;
    const int width = tile->picture.width, height = tile->picture.height;
    uint8_t *target = tile->picture.pixels;
    int16_t stretched[2][MAX_TILE_WIDTH]; /* the latest even row, and the latest odd one */
    column_map map;
    map_columns(level, tile->left, width, &map);
    for (int component = 0; component < octave->components; component++) {
        const uint8_t *source = octave->pixels + (size_t)component * octave->width * octave->height;
        for (int y = 0, latest = -1; y < height; y++, target += width) {
            int16_t weight, next_weight;
            const int before = locate(tile->top + y, level->height, level->pixel_size, &weight, &next_weight);
            const int upper = CLAMP(before, 0, octave->height - 1), lower = CLAMP(before + 1, 0, octave->height - 1);
            for (int row = MAX(upper, latest + 1); row <= lower; latest = row++)
                stretch_row(source + (size_t)row * octave->width, &map, width, stretched[row % 2]);
            blend_rows(stretched[upper % 2], weight, stretched[lower % 2], next_weight, width, target);
        }
    }
}

/* The same where the level is its octave. */
static void copy(const lisa_picture *octave, const lisa_tile *tile)
{
    const int width = tile->picture.width, height = tile->picture.height;
    const int begin = CLAMP(-tile->left, 0, width), end = CLAMP(octave->width - tile->left, 0, width);
    for (int row = 0; row < octave->components * height; row++) {
        const int y = CLAMP(tile->top + row % height, 0, octave->height - 1);
        const uint8_t *source = octave->pixels + ((size_t)(row / height) * octave->height + y) * octave->width;
        uint8_t *target = tile->picture.pixels + (size_t)row * width;
        memset(target, source[0], (size_t)begin);
        memcpy(target + begin, source + MAX(tile->left, 0), (size_t)(end - begin));
        memset(target + end, source[octave->width - 1], (size_t)(width - end));
    }
}

/* Fills the tile's picture. A grey image has neutral chroma. */
void lisa_cut_tile(const lisa_level *level, const lisa_tile *tile)
{
    const size_t area = (size_t)tile->picture.width * tile->picture.height;
    const int given = level->octave->components;
    if (level->pixel_size == 1)
        copy(level->octave, tile);
    else
        interpolate(level, tile);
    memset(tile->picture.pixels + given * area, NEUTRAL_CHROMA, (tile->picture.components - given) * area);
}
