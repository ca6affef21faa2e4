/* What the runtime's files share. Programs include only lisa.h, and each of these files includes this one first.
 *
 * LISA Studio's engine is the reference. The integer arithmetic is the same to the bit, with OpenCV's roundings.
 */
#ifndef LISA_INTERNAL_H
#define LISA_INTERNAL_H

#if __GNUC__ >= 8 && !defined(__clang__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
/* GCC hardly vectorises at -O2, and fuses nothing under -std=c99. Its jamming costs `convolve` its registers. */
#pragma GCC optimize("O3", "fp-contract=fast", "no-loop-unroll-and-jam")
#endif

#include "lisa.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Where the loader can choose, a hot function is compiled for AVX-512, for one older extension, and for any x86-64. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__AVX2__) && !defined(LISA_NO_CLONES) && \
    (__GNUC__ >= 6 || __clang_major__ >= 14)
#if __GNUC__ >= 12
#define AVX512 "arch=x86-64-v4" /* which has wide vectors of bytes too */
#else
#define AVX512 "avx512f"
#endif
#define CLONED_FOR(extension) __attribute__((target_clones(AVX512, extension, "default")))
#define HAS_AVX512 __builtin_cpu_supports("avx512vl")
#else
#define CLONED_FOR(extension)
#ifdef __AVX512F__
#define HAS_AVX512 1
#else
#define HAS_AVX512 0
#endif
#endif
#ifdef __GNUC__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE inline
#endif
#ifdef __cplusplus
#define restrict __restrict
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define PI 3.14159265358979323846
#define DEGREE (PI / 180)

#define MAX_OCTAVES 32
#define MAX_TILE_WIDTH 2560 /* enough for any valid model file */
#define MAX_ALLOCATIONS 24
#define VECTOR_BYTES 32 /* a tile's width and its planes' address are multiples of this */
#define NEUTRAL_CHROMA 128
#define CROPS_AT_ONCE 5 /* with LISA_LANES sums each, they fill the sixteen vector registers of AVX2 */
#define ANY_BRANCH (-1)

/* One component after another: brightness, and perhaps Cr and Cb. */
typedef struct {
    uint8_t *pixels;
    int width, height, components;
} lisa_picture;

/* An image, halved again and again. */
typedef struct {
    uint8_t *memory; /* null if the model has no use for this pyramid */
    lisa_picture octaves[MAX_OCTAVES];
    int last; /* the octave of one pixel */
} lisa_pyramid;

/* The image at one scale. Only its tiles are ever computed. */
typedef struct {
    const lisa_picture *octave;
    double pixel_size; /* in pixels of the octave */
    int width, height;
} lisa_level;

/* A part of a level that fits the cache, and the planes that features read there. */
typedef struct {
    int left, top;
    lisa_picture picture;
    uint8_t *planes;
} lisa_tile;

/* Window centres along one side of a level. */
typedef struct {
    int first, step, count;
} lisa_centres;

/* A box, with the cosine and sine of its angle. */
typedef struct {
    double centre_x, centre_y, width, height, cosine, sine;
} lisa_outline;

/* For each pixel of a crop, the four of an octave that it lies between. */
typedef struct {
    int *corners;          /* the index of the first */
    float *rights, *downs; /* how far across them it lies */
    uint32_t *fours;       /* their levels in one component, a byte each */
} lisa_samples;

/* Each file's `lisa_prepare_` function allocates its part. */
struct lisa_detector {
    const lisa_model *model;
    lisa_options options;
    int width, height; /* of the image at hand; during set-up, of the largest */

    lisa_pyramid grey, colour; /* brightness is rounded differently in each */
    uint8_t *primaries;        /* one row of red, one of green and one of blue */
    lisa_tile tile;
    struct lisa_window *windows;
    lisa_samples samples;
    float *crop;    /* [component][row][column] */
    float *maps[2]; /* each layer reads one and writes the other */

    int survivor_count, capacity; /* `capacity` is the length of the arrays that follow */
    lisa_object *survivors, *proposals, **to_look_at;
    struct lisa_member *members;
    struct lisa_rank *by_score, *by_top;

    void *allocations[MAX_ALLOCATIONS];
    int allocation_count, lacks_memory;
};

/* Zeroed memory that lasts as long as the detector. */
static inline void *allocate(lisa_detector *self, size_t count, size_t size)
{
    void *memory = calloc(count, size);
    self->allocations[self->allocation_count++] = memory;
    self->lacks_memory |= !memory;
    return memory;
}
#define ALLOCATE(self, count, type) (type *)allocate(self, (size_t)(count), sizeof(type))

/* The height of the smallest object to find, where the model would begin at `usual`. */
static inline double smallest_size(const lisa_options *options, double usual)
{
    return options->min_size ? options->min_size : options->max_size ? MIN(usual, options->max_size) : usual;
}

/* lisa_pyramid.c */
void lisa_prepare_pyramids(lisa_detector *self);
void lisa_fill_pyramids(lisa_detector *self, const lisa_image *image);
lisa_level lisa_level_at(const lisa_pyramid *pyramid, double zoom);
void lisa_cut_tile(const lisa_level *level, const lisa_tile *tile);

/* lisa_planes.c */
void lisa_prepare_planes(lisa_detector *self, size_t tile_area);
void lisa_compute_planes(const lisa_tile *tile);

/* lisa_cascade.c */
void lisa_prepare_cascade(lisa_detector *self);
int lisa_run_cascade(lisa_detector *self, int branch_index, lisa_centres columns, lisa_centres rows, double size);

/* lisa_scan.c */
void lisa_prepare_scan(lisa_detector *self);
double lisa_largest_zoom(const lisa_detector *self);
double lisa_count_windows(const lisa_detector *self);
int lisa_scan(lisa_detector *self);

/* lisa_boxes.c */
lisa_outline lisa_outline_of(lisa_box box, double thinnest);
lisa_bounds lisa_outline_hull(lisa_outline outline);
double lisa_shared_area(const lisa_outline *first, const lisa_outline *second, double least);
void lisa_shift_box(lisa_box *box, double right, double down);
float lisa_decode_turn(const float *axes, int period);

/* lisa_grouping.c */
void lisa_prepare_grouping(lisa_detector *self);
int lisa_group(lisa_detector *self, const lisa_object *objects, int count, int branch, const lisa_grouping *rule,
               lisa_object *groups);
void lisa_copy_best_first(lisa_detector *self, const lisa_object *objects, int count, lisa_object *sorted);

/* lisa_crops.c */
void lisa_prepare_crops(lisa_detector *self);
void lisa_fill_input(const lisa_detector *self, lisa_box frame, float *input);

/* lisa_network.c */
void lisa_prepare_network(lisa_detector *self);
const float *lisa_run_network(lisa_detector *self, const lisa_box *frames, int count);

/* lisa_verifier.c */
void lisa_prepare_verifier(lisa_detector *self);
int lisa_verify(lisa_detector *self, int proposal_count);

#endif
