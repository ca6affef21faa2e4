/* The verifier's network. It takes CROPS_AT_ONCE crops together, so that each weight that is loaded serves them all. */
#include "lisa_internal.h"

#define MAX_BLOCKS 2 /* of LISA_LANES outputs, summed together: one leaves AVX-512 half idle */

typedef float block_sums[CROPS_AT_ONCE][LISA_LANES];

/* The numbers for one crop in a layer's input, [row][column][input]. */
static size_t input_size(const lisa_layer *layer)
{
    return (size_t)layer->input_side * layer->input_side * layer->inputs;
}

static size_t output_size(const lisa_layer *layer)
{
    return (size_t)layer->output_side * layer->output_side * layer->outputs;
}

/* The rows or columns of a kernel that lie on the input. The rest lie on the padding, and would add zeros. */
typedef struct {
    int first, count;
    int start; /* the input's row or column under the first */
} kernel_part;

static inline kernel_part part_on_input(const lisa_layer *layer, int position)
{
    const int corner = position * layer->stride - layer->padding;
    const int start = CLAMP(corner, 0, layer->input_side), end = CLAMP(corner + layer->kernel, 0, layer->input_side);
    const kernel_part part = {CLAMP(-corner, 0, layer->kernel), end - start, start};
    return part;
}

/* To the `sums` of some `blocks` of outputs, adds what a run of `taps` inputs gives in each crop. */
static ALWAYS_INLINE void add_products(const lisa_layer *layer, const float *inputs, const float *weights, int taps,
                                       int blocks, block_sums *restrict sums)
{
    const size_t next_crop = input_size(layer);
    const size_t next_block = (size_t)layer->kernel * layer->kernel * layer->inputs * LISA_LANES;
    for (int tap = 0; tap < taps; tap++, weights += LISA_LANES)
        for (int lane = 0; lane < LISA_LANES; lane++)
            for (int crop = 0; crop < CROPS_AT_ONCE; crop++)
                for (int block = 0; block < blocks; block++)
                    sums[block][crop][lane] += inputs[crop * next_crop + tap] * weights[block * next_block + lane];
}

/* Some `blocks` of a layer's outputs, from number `first` on. Given a constant, their sums stay in registers. */
static ALWAYS_INLINE void convolve_blocks(const lisa_layer *layer, int first, int blocks, float least,
                                          const float *source, float *restrict target)
{
    const size_t kernel = layer->kernel, inputs = layer->inputs, next_crop = output_size(layer);
    const float *weights = layer->weights + first * kernel * kernel * inputs, *biases = layer->biases + first;
    target += first;
    for (int y = 0; y < layer->output_side; y++) {
        const kernel_part rows = part_on_input(layer, y);
        for (int x = 0; x < layer->output_side; x++, target += layer->outputs) {
            const kernel_part columns = part_on_input(layer, x);
            block_sums sums[MAX_BLOCKS];
            for (int block = 0; block < blocks; block++)
                for (int crop = 0; crop < CROPS_AT_ONCE; crop++)
                    for (int lane = 0; lane < LISA_LANES; lane++)
                        sums[block][crop][lane] = biases[block * LISA_LANES + lane];
            for (int row = 0; row < rows.count; row++) {
                const size_t input = ((rows.start + row) * layer->input_side + columns.start) * inputs;
                const size_t tap = ((rows.first + row) * kernel + columns.first) * inputs;
                const int taps = columns.count * layer->inputs;
                add_products(layer, source + input, weights + tap * LISA_LANES, taps, blocks, sums);
            }
            for (int block = 0; block < blocks; block++)
                for (int crop = 0; crop < CROPS_AT_ONCE; crop++)
                    for (int lane = 0; lane < LISA_LANES; lane++)
                        target[crop * next_crop + block * LISA_LANES + lane] = MAX(sums[block][crop][lane], least);
        }
    }
}

/* One layer. No output is less than `least`. */
CLONED_FOR("fma")
static void convolve(const lisa_layer *layer, float least, const float *source, float *target)
{
    int first = 0;
    for (; HAS_AVX512 && first + MAX_BLOCKS * LISA_LANES <= layer->outputs; first += MAX_BLOCKS * LISA_LANES)
        convolve_blocks(layer, first, MAX_BLOCKS, least, source, target);
    for (; first < layer->outputs; first += LISA_LANES)
        convolve_blocks(layer, first, 1, least, source, target);
}

/* For up to CROPS_AT_ONCE frames. Returns their outputs, one after another, which last until the next call. */
const float *lisa_run_network(lisa_detector *self, const lisa_box *frames, int count)
{
    const lisa_verifier *verifier = self->model->verifier;
    const size_t size = input_size(&verifier->layers[0]);
    for (int crop = 0; crop < count; crop++)
        lisa_fill_input(self, frames[crop], self->maps[0] + crop * size);
    memset(self->maps[0] + count * size, 0, (CROPS_AT_ONCE - count) * size * sizeof(float));
    for (int number = 0; number < verifier->layer_count; number++) {
        const float least = number < verifier->layer_count - 1 ? 0 : -FLT_MAX; /* the last layer has no ReLU */
        convolve(&verifier->layers[number], least, self->maps[number % 2], self->maps[(number + 1) % 2]);
    }
    return self->maps[verifier->layer_count % 2];
}

void lisa_prepare_network(lisa_detector *self)
{
    const lisa_verifier *verifier = self->model->verifier;
    size_t largest = input_size(&verifier->layers[0]);
    for (int number = 0; number < verifier->layer_count; number++)
        largest = MAX(largest, output_size(&verifier->layers[number]));
    for (int number = 0; number < 2; number++)
        self->maps[number] = ALLOCATE(self, CROPS_AT_ONCE * largest, float);
}
