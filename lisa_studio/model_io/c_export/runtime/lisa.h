/* Runs a model that LISA Studio exported. C99 or C++, and only the standard library with libm.
 *
 *     LISA_DECLARE_MODEL(lisa_model_face);
 *
 *     lisa_options options = lisa_default_options(640, 480);
 *     lisa_detector *detector;
 *     const lisa_object *objects;
 *     if (lisa_create(&lisa_model_face, &options, &detector) == LISA_OK) {
 *         int count = lisa_detect(detector, &image, &objects);
 *         ...
 *         lisa_destroy(detector);
 *     }
 *
 * The runtime is copyright (c) 2026 The LISA Studio maintainers. SPDX-License-Identifier: MIT
 */
#ifndef LISA_H
#define LISA_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LISA_DECLARE_MODEL(name) extern "C" const lisa_model name
extern "C" {
#else
#define LISA_DECLARE_MODEL(name) extern const lisa_model name
#endif

#define LISA_OWN_THRESHOLDS DBL_MAX

enum { LISA_OK = 0, LISA_BAD_OPTIONS = -1, LISA_BAD_IMAGE = -2, LISA_NO_MEMORY = -3, LISA_TOO_CROWDED = -4 };

typedef enum { LISA_GREY, LISA_RGB, LISA_BGR, LISA_RGBA, LISA_BGRA } lisa_format; /* 8 bits each; alpha is ignored */

typedef struct {
    const uint8_t *pixels; /* the top row */
    int width, height;
    ptrdiff_t stride; /* bytes from one row to the next; negative if the rows are stored bottom up */
    lisa_format format;
} lisa_image;

typedef struct {
    int max_width, max_height; /* of the images to come */
    double min_size, max_size; /* the heights of the objects to find, in pixels; 0 leaves one to the model */
    double speed;              /* from 0 to 1: tries fewer windows, and so misses more */
    double threshold;          /* the least score of an object of any class, or LISA_OWN_THRESHOLDS */
    int max_survivors;         /* room for windows that pass a cascade; 0 has room for all, so it never runs out */
} lisa_options;

/* In pixels, from the top left corner of the first pixel. The angle is in degrees, clockwise on the screen. */
typedef struct {
    double centre_x, centre_y, width, height, angle;
} lisa_box;

typedef struct {
    double left, top, right, bottom;
} lisa_bounds;

typedef struct {
    lisa_box box;
    double score;
    int class_index; /* into the model's `classes` */
    int branch;      /* which of the model's cascades found it */
} lisa_object;

typedef struct {
    const char *name; /* UTF-8 */
    double threshold;
    int angle_period; /* 90, 180 or 360, or 0 if its boxes are upright */
} lisa_class;

typedef struct lisa_model lisa_model;       /* constant: any number of detectors and threads may share one */
typedef struct lisa_detector lisa_detector; /* working memory: for one thread at a time */

lisa_options lisa_default_options(int max_width, int max_height);

/* Allocates all that detection will need. Returns LISA_OK, or an error and a null `detector`. */
int lisa_create(const lisa_model *model, const lisa_options *options, lisa_detector **detector);
void lisa_destroy(lisa_detector *detector);

/* Returns the number of objects, or a negative error. They are best first, and last until the detector's next call. */
int lisa_detect(lisa_detector *detector, const lisa_image *image, const lisa_object **objects);

/* The tightest upright rectangle around a box. */
lisa_bounds lisa_hull(lisa_box box);
const char *lisa_error_text(int error);

/* ---- The tables of a model. A program needs only `classes` and `class_count`. ---- */

#define LISA_TABLES_VERSION 1
#define LISA_MAX_VALUE 127 /* a feature's value is a whole number from minus this to this */
#define LISA_LANES 16      /* a layer's outputs come in blocks of this many */

/* A row of a stage's table. The verifier's first outputs are the same axes, from LISA_DX on. */
enum { LISA_CONFIDENCE, LISA_DX, LISA_DY, LISA_DW, LISA_DH, LISA_TURN_COS, LISA_TURN_SIN, LISA_HEAD, LISA_ROW };

typedef struct {
    int16_t right, down; /* of its centre, from the window's */
    uint8_t half_side;
    uint8_t planes[4]; /* to read when the window is turned by 0, 1, 2 or 3 eighths, modulo 4 */
} lisa_feature_box;

typedef struct {
    lisa_feature_box boxes[2];          /* the feature's value is the first's reading minus the second's */
    float threshold, fastest_threshold; /* at speeds 0 and 1 */
    uint8_t applies;                    /* whether the window then moves to where its alignment says */
    uint8_t bin_of_value[2 * LISA_MAX_VALUE + 1];
} lisa_stage;

typedef struct {
    double same_object;                 /* boxes that overlap a better one by this IoU are averaged into it */
    double softness;                    /* one that scores this much less than the best counts 1/e as much */
    double agreement;                   /* added to a group's score for every e-fold of boxes that agree on it */
    double covered_cost, covered_share; /* a box within a better one loses this, and this share of their difference */
    double thinnest;                    /* boxes are compared as if at least this thick, as a share of their length */
} lisa_grouping;

/* A window's width or its height, in pixels of a level. */
typedef struct {
    int side;
    int span;         /* of what it looks at; shifts are shares of this */
    int reach;        /* how far from its starting centre it may read */
    double inset;     /* twice the least distance from a centre to the level's border */
    double max_scale; /* up or down */
} lisa_window_side;

/* One cascade, which proposes the objects of some classes. */
typedef struct {
    lisa_window_side across, down;
    double max_shift;
    int angle_period;
    double overhang; /* the share of a window that may lie past each border of the image */
    double step;     /* between neighbours, in spans */
    double min_size;
    double fastest_step_factor, fastest_size_factor; /* by which those two grow from speed 0 to 1 */
    double least_score, fastest_least_score; /* of a proposal that is verified, at speeds 0 and 1 */
    lisa_grouping grouping;
    int class_count, stage_count, bin_count;
    const int *classes;
    const lisa_stage *stages;
    const uint8_t *logarithms; /* [256]: what a box reads, for each mean */
    const float *rows;         /* [stage][bin][LISA_ROW] */
    const float *slopes;       /* the same, for each LISA_MAX_VALUE of the feature's value; or null */
} lisa_branch;

/* A convolution and, except in the last layer, a ReLU. One as large as its input is a dense layer. */
typedef struct {
    int input_side, inputs, output_side, outputs;
    int kernel, stride, padding;
    const float *weights; /* [outputs / LISA_LANES][kernel][kernel][inputs][LISA_LANES] */
    const float *biases;
} lisa_layer;

typedef struct {
    double usual, below, above; /* the logarithm of a class's usual side, and its spread downwards and upwards */
} lisa_size_prior;

/* The network that gives each proposal its class, its score and a better box. */
typedef struct {
    int layer_count;
    const lisa_layer *layers;
    int reads_colour;                      /* its inputs are brightness, then Cr and Cb if so, and the box's aspect */
    double margin;                         /* around the box in its crop */
    double longest_step;                   /* pixels between two samples; past that, the next octave is read */
    double least_contrast, chroma_unit;    /* of its inputs */
    double shift_unit, sides_unit;         /* of its outputs */
    double max_step;                       /* in those units */
    double fit_weight;                     /* of the logarithm of the chance that the box fits, in the score */
    double cascade_weight, cascade_offset; /* of the proposal's score, in the score */
    double second_look, unmoved;           /* a box that scores this, and moved to under this IoU, is seen again */
    int keeps_inside;                      /* upright boxes end at the image's border, */
    int upright_at_border;                 /* and turned ones that reach past it become upright, and end there too */
    double max_size_cost;
    const lisa_size_prior *size_priors; /* of each class; or null */
    lisa_grouping grouping;
} lisa_verifier;

struct lisa_model {
    const lisa_class *classes;
    int class_count, branch_count;
    const lisa_branch *branches;
    const lisa_verifier *verifier; /* or null */
    int scans_colour;
    int tile_width, tile_height; /* of the window centres that share one set of planes */
    double scale_step;           /* from one level to the next */
    double min_size;
    double size_tolerance; /* a box is dropped only this far outside the sizes that were asked for */
};

#ifdef __cplusplus
}
#endif
#endif
