/* What the verifier sees of a box: a square crop in the box's own frame, whatever its shape. */
#include "lisa_internal.h"

/* Where the pixels of a crop of `frame` lie in an octave, whose border repeats. */
CLONED_FOR("avx2")
static void place_samples(const lisa_picture *octave, double pixel_size, lisa_box frame, int side, lisa_samples samples)
{
    const double cosine = cos(frame.angle * DEGREE) / pixel_size, sine = sin(frame.angle * DEGREE) / pixel_size;
    const float centre_x = (float)(frame.centre_x / pixel_size), centre_y = (float)(frame.centre_y / pixel_size);
    const float across_x = (float)(cosine * frame.width), across_y = (float)(sine * frame.width);
    const float down_x = (float)(-sine * frame.height), down_y = (float)(cosine * frame.height);
    const int width = octave->width, height = octave->height;
    const int last_left = MAX(0, width - 2), last_top = MAX(0, height - 2);
    const float last_x = (float)(width - 1), last_y = (float)(height - 1);
    const float step = 1.0f / side;
    for (int row = 0; row < side; row++) {
        const float v = (row + 0.5f) * step - 0.5f; /* u and v go from -0.5 to 0.5 over the frame */
        const float row_x = centre_x + v * down_x - 0.5f, row_y = centre_y + v * down_y - 0.5f;
        for (int column = 0; column < side; column++) {
            const float u = (column + 0.5f) * step - 0.5f;
            const float raised_x = MAX(row_x + u * across_x, 0), raised_y = MAX(row_y + u * across_y, 0);
            const float x = MIN(raised_x, last_x), y = MIN(raised_y, last_y);
            const int left = MIN((int)x, last_left), top = MIN((int)y, last_top);
            samples.corners[row * side + column] = top * width + left;
            samples.rights[row * side + column] = x - left;
            samples.downs[row * side + column] = y - top;
        }
    }
}

static inline uint32_t pair_at(const uint8_t *pixels)
{
    return (uint16_t)(pixels[0] | pixels[1] << 8);
}

/* Reading is apart from blending, so that the blending vectorises. */
static void read_samples(const uint8_t *pixels, int next_row, lisa_samples samples, int count)
{
    for (int index = 0; index < count; index++) {
        const uint8_t *corner = pixels + samples.corners[index];
        samples.fours[index] = pair_at(corner) | pair_at(corner + next_row) << 16;
    }
}

CLONED_FOR("avx2")
static void blend_samples(lisa_samples samples, int count, float *restrict target)
{
    for (int index = 0; index < count; index++) {
        const uint32_t four = samples.fours[index];
        const int top_left = four & 255, top_right = four >> 8 & 255;
        const int bottom_left = four >> 16 & 255, bottom_right = (int)(four >> 24);
        const float above = top_left + samples.rights[index] * (top_right - top_left);
        const float below = bottom_left + samples.rights[index] * (bottom_right - bottom_left);
        target[index] = above + samples.downs[index] * (below - above);
    }
}

/* The mean and the standard deviation of a crop's brightness, from every other row and column. */
static void measure(const float *crop, int side, float *mean, double *deviation)
{
    const int count = ((side + 1) / 2) * ((side + 1) / 2);
    double total = 0, squares = 0;
    for (int row = 0; row < side; row += 2) {
        for (int column = 0; column < side; column += 2) {
            total += crop[row * side + column];
            squares += crop[row * side + column] * crop[row * side + column];
        }
    }
    *mean = (float)(total / count);
    *deviation = sqrt(MAX(0, squares / count - *mean * *mean));
}

/* For each pixel: brightness without its mean and most of its contrast, perhaps chroma, and the aspect. */
CLONED_FOR("avx2")
static void standardise(const lisa_verifier *verifier, const float *crop, int has_chroma, float aspect,
                        float *restrict input)
{
    const int side = verifier->layers[0].input_side, area = side * side;
    float mean;
    double deviation;
    measure(crop, side, &mean, &deviation);
    const float gain = (float)(1 / (deviation + verifier->least_contrast));
    const float chroma_gain = has_chroma ? (float)(1 / verifier->chroma_unit) : 0;
    for (int pixel = 0; pixel < area; pixel++) {
        *input++ = (crop[pixel] - mean) * gain;
        if (verifier->reads_colour) {
            *input++ = (crop[area + pixel] - NEUTRAL_CHROMA) * chroma_gain;
            *input++ = (crop[2 * area + pixel] - NEUTRAL_CHROMA) * chroma_gain;
        }
        *input++ = aspect;
    }
}

/* The network's input for a frame on the image. */
void lisa_fill_input(const lisa_detector *self, lisa_box frame, float *input)
{
    const lisa_verifier *verifier = self->model->verifier;
    const int side = verifier->layers[0].input_side, area = side * side;
    const lisa_pyramid *pyramid = verifier->reads_colour ? &self->colour : &self->grey;
    const double wanted = ceil(log2(sqrt(frame.width * frame.height) / side / verifier->longest_step));
    const int halvings = (int)CLAMP(wanted, 0, pyramid->last);
    const lisa_picture *octave = &pyramid->octaves[halvings];
    place_samples(octave, ldexp(1, halvings), frame, side, self->samples);
    for (int component = 0; component < octave->components; component++) {
        const uint8_t *pixels = octave->pixels + (size_t)component * octave->width * octave->height;
        read_samples(pixels, octave->height > 1 ? octave->width : 0, self->samples, area);
        blend_samples(self->samples, area, self->crop + component * area);
    }
    standardise(verifier, self->crop, octave->components > 1, (float)log(frame.width / frame.height), input);
}

void lisa_prepare_crops(lisa_detector *self)
{
    const lisa_layer *layer = &self->model->verifier->layers[0];
    const int area = layer->input_side * layer->input_side;
    self->samples.corners = ALLOCATE(self, area, int);
    self->samples.rights = ALLOCATE(self, area, float);
    self->samples.downs = ALLOCATE(self, area, float);
    self->samples.fours = ALLOCATE(self, area, uint32_t);
    self->crop = ALLOCATE(self, (layer->inputs - 1) * area, float);
}
