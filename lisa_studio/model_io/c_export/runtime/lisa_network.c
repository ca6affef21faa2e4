/* The verifier's network. It takes CROPS_AT_ONCE crops together, so that each weight that is loaded serves them all. */
#include "lisa_internal.h"

#define MAX_BLOCKS 2 /* of LISA_LANES outputs, that are summed together; one keeps AVX-512 only half busy */

/* The numbers for one crop in a layer's input, [row][column][input], or, past the last layer, in the outputs. */
static size_t map_size(const lisa_verifier *verifier, int number)
{
    if (number == verifier->layer_count)
        return (size_t)verifier->layers[number - 1].outputs;
    const lisa_layer *layer = &verifier->layers[number];
    return (size_t)layer->input_side * layer->input_side * layer->inputs;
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

/* Some `blocks` of a layer's outputs, from number `first` on. Given a constant, their sums stay in registers. */
static ALWAYS_INLINE void convolve_blocks(const lisa_layer *layer, int first, int blocks, float least,
                                          const float *source, float *restrict target)
{
    const ptrdiff_t side = layer->output_side, inputs = layer->inputs, pitch = layer->input_side * inputs;
    const ptrdiff_t source_size = layer->input_side * pitch, target_size = side * side * layer->outputs;
    const ptrdiff_t kernel_pitch = layer->kernel * inputs, depth = layer->kernel * kernel_pitch;
    for (int y = 0; y < side; y++) {
        const kernel_part rows = part_on_input(layer, y);
        for (int x = 0; x < side; x++, target += layer->outputs) {
            const kernel_part columns = part_on_input(layer, x);
            float sums[MAX_BLOCKS][CROPS_AT_ONCE][LISA_LANES];
            for (int block = 0; block < blocks; block++)
                for (int crop = 0; crop < CROPS_AT_ONCE; crop++)
                    for (int lane = 0; lane < LISA_LANES; lane++)
                        sums[block][crop][lane] = layer->biases[first + block * LISA_LANES + lane];
            for (int row = 0; row < rows.count; row++) {
                const float *patch = source + (rows.start + row) * pitch + columns.start * inputs;
                const ptrdiff_t first_tap = (rows.first + row) * kernel_pitch + columns.first * inputs;
                const float *weights = layer->weights + first * depth + first_tap * LISA_LANES;
                for (int tap = 0; tap < columns.count * inputs; tap++, weights += LISA_LANES)
                    for (int lane = 0; lane < LISA_LANES; lane++)
                        for (int crop = 0; crop < CROPS_AT_ONCE; crop++)
                            for (int block = 0; block < blocks; block++)
                                sums[block][crop][lane] +=
                                    patch[crop * source_size + tap] * weights[block * depth * LISA_LANES + lane];
            }
            for (int block = 0; block < blocks; block++)
                for (int crop = 0; crop < CROPS_AT_ONCE; crop++)
                    for (int lane = 0; lane < LISA_LANES; lane++)
                        target[crop * target_size + first + block * LISA_LANES + lane] =
                            MAX(sums[block][crop][lane], least);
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

/* For up to CROPS_AT_ONCE frames. Their outputs are then in the detector's last map, one after another. */
void lisa_run_network(lisa_detector *self, const lisa_box *frames, int count)
{
    const lisa_verifier *verifier = self->model->verifier;
    for (int crop = 0; crop < count; crop++)
        lisa_fill_input(self, frames[crop], self->maps[0] + crop * map_size(verifier, 0));
    for (int number = 0; number < verifier->layer_count; number++) {
        const float least = number < verifier->layer_count - 1 ? 0 : -FLT_MAX; /* the last layer has no ReLU */
        convolve(&verifier->layers[number], least, self->maps[number], self->maps[number + 1]);
    }
}

void lisa_prepare_network(lisa_detector *self)
{
    const lisa_verifier *verifier = self->model->verifier;
    for (int number = 0; number <= verifier->layer_count; number++)
        self->maps[number] = ALLOCATE(self, CROPS_AT_ONCE * map_size(verifier, number), float);
}
