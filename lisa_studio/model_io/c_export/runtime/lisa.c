/* What a program calls. `lisa_detect` takes an image through the other files, in this order:
 *
 *     lisa_pyramid.c    the image at any scale
 *     lisa_scan.c       where windows start, a tile at a time
 *     lisa_planes.c     what features read in a tile
 *     lisa_cascade.c    the stages that move a window or reject it
 *     lisa_grouping.c   from many boxes on one object to one, with the geometry in lisa_boxes.c
 *     lisa_crops.c      what the verifier sees of a box
 *     lisa_verifier.c   each box's class, score and correction, from the network in lisa_network.c
 */
#include "lisa_internal.h"

#define MAX_PIXELS 500e6 /* of an image or a level, so that an int holds any index */
#define MAX_SIZE 1e6

static int is_image_for(const lisa_image *image, const lisa_options *options)
{
    const int bytes = image->format == LISA_GREY ? 1 : image->format <= LISA_BGR ? 3 : 4;
    return image->pixels && (unsigned)image->format <= LISA_BGRA && image->width >= 1 && image->height >= 1 &&
           image->width <= options->max_width && image->height <= options->max_height &&
           (image->stride >= image->width * bytes || image->stride <= -image->width * bytes);
}

/* The same rectangle, with an angle from 0 up to the period. */
static lisa_box within_period(lisa_box box, int period)
{
    const double laps = period ? floor(box.angle / period) : 0;
    const int exchange = period == 90 && fmod(laps, 2) != 0;
    const lisa_box result = {box.centre_x, box.centre_y, exchange ? box.height : box.width,
                             exchange ? box.width : box.height, period ? box.angle - laps * period : 0};
    return result;
}

static int is_wanted(const lisa_model *model, const lisa_options *options, const lisa_object *object)
{
    const double own_threshold = model->classes[object->class_index].threshold;
    const double size = object->box.height;
    return object->score >= (options->threshold == LISA_OWN_THRESHOLDS ? own_threshold : options->threshold) &&
           size >= smallest_size(options, model->min_size) / model->size_tolerance &&
           (!options->max_size || size <= options->max_size * model->size_tolerance);
}

int lisa_detect(lisa_detector *self, const lisa_image *image, const lisa_object **objects)
{
    const lisa_model *model = self->model;
    *objects = self->survivors; /* whose room is free again by the end */
    if (!is_image_for(image, &self->options))
        return LISA_BAD_IMAGE;
    self->width = image->width;
    self->height = image->height;

    /* Every window goes through its cascade. Those that pass every stage are the survivors. */
    lisa_fill_pyramids(self, image);
    const int error = lisa_scan(self);
    if (error)
        return error;

    /* A cascade's survivors on one place make a proposal, which the verifier names, scores and tightens. */
    int count = 0;
    for (int branch = 0; branch < model->branch_count; branch++) {
        const lisa_grouping *rule = &model->branches[branch].grouping;
        count += lisa_group(self, self->survivors, self->survivor_count, branch, rule, self->proposals + count);
    }
    if (model->verifier)
        count = lisa_verify(self, count);

    int wanted = 0;
    for (int index = 0; index < count; index++) {
        lisa_object object = self->proposals[index];
        object.box = within_period(object.box, model->classes[object.class_index].angle_period);
        if (is_wanted(model, &self->options, &object))
            self->proposals[wanted++] = object;
    }
    lisa_copy_best_first(self, self->proposals, wanted, self->survivors);
    return wanted;
}

lisa_options lisa_default_options(int max_width, int max_height)
{
    const lisa_options options = {max_width, max_height, 0, 0, 0, LISA_OWN_THRESHOLDS, 0};
    return options;
}

static int is_size(double size)
{
    return size == 0 || (size >= 1 && size <= MAX_SIZE);
}

static int are_valid(const lisa_options *options)
{
    return options->max_width >= 1 && options->max_height >= 1 && options->max_survivors >= 0 &&
           is_size(options->min_size) && is_size(options->max_size) &&
           (!options->max_size || options->min_size <= options->max_size) && options->speed >= 0 &&
           options->speed <= 1 && !isnan(options->threshold);
}

static int prepare(lisa_detector *self)
{
    if (!are_valid(&self->options))
        return LISA_BAD_OPTIONS;
    const double zoom = MAX(lisa_largest_zoom(self), 1);
    if (zoom * self->width * zoom * self->height > MAX_PIXELS)
        return LISA_BAD_OPTIONS;

    lisa_prepare_pyramids(self);
    const double windows = lisa_count_windows(self);
    self->capacity = (int)CLAMP(windows, 1, self->options.max_survivors ? self->options.max_survivors : INT_MAX / 2);
    self->survivors = ALLOCATE(self, self->capacity, lisa_object);
    self->proposals = ALLOCATE(self, self->capacity, lisa_object);
    lisa_prepare_scan(self);
    lisa_prepare_grouping(self);
    if (self->model->verifier)
        lisa_prepare_verifier(self);
    return self->lacks_memory ? LISA_NO_MEMORY : LISA_OK;
}

int lisa_create(const lisa_model *model, const lisa_options *options, lisa_detector **detector)
{
    lisa_detector *self = (lisa_detector *)calloc(1, sizeof *self);
    *detector = NULL;
    if (!self)
        return LISA_NO_MEMORY;
    self->model = model;
    self->options = *options;
    self->width = options->max_width;
    self->height = options->max_height;
    const int error = prepare(self);
    if (error)
        lisa_destroy(self);
    else
        *detector = self;
    return error;
}

void lisa_destroy(lisa_detector *self)
{
    for (int index = 0; self && index < self->allocation_count; index++)
        free(self->allocations[index]);
    free(self);
}

const char *lisa_error_text(int error)
{
    switch (error) {
    case LISA_BAD_OPTIONS:
        return "Sizes must be 0 or from 1 to 1,000,000, the smallest first, and the speed from 0 to 1. The image, "
               "enlarged as the smallest size needs, must have from 1 to 500 million pixels.";
    case LISA_BAD_IMAGE:
        return "The image is empty or larger than the options said, or its stride or format is wrong.";
    case LISA_NO_MEMORY:
        return "There is not enough memory. Raise min_size, or set max_survivors.";
    case LISA_TOO_CROWDED:
        return "More windows passed than max_survivors has room for. Raise it.";
    default:
        return "There is no error.";
    }
}
