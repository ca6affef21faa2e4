/* The cascade. Each stage reads one feature of a window, and adds the row of its table for that value to the window's
 * sums: a confidence, and how the window should move to lie on the object. A window whose confidence falls below the
 * stage's threshold is dropped. After some stages the rest are moved, so that later features see the object aligned.
 */
#include "lisa_internal.h"

#define SUBPIXEL_BITS 8
#define ONE (1 << SUBPIXEL_BITS)
#define WINDOWS_AT_ONCE 256
#define BLOCK 8 /* stages, whose boxes are placed as one vector */

typedef struct lisa_window {
    float sums[LISA_ROW];
    /* Where it has been moved, in fixed point. A feature's box at (right, down) is read at
     * (x + scale_x * right - skew * down, y + skew * right + scale_y * down). */
    int32_t x, y, scale_x, scale_y, skew;
    float cosine, sine; /* of its angle */
    int32_t eighths;    /* of a turn, nearest to the angle, modulo 4 */
    int16_t start_x, start_y;
} lisa_window;

/* Windows that go through the stages together, so that a block's tables stay in the cache. */
typedef struct {
    lisa_window *windows;
    int count;                  /* of those that are alive */
    int alive[WINDOWS_AT_ONCE]; /* their indices */
} lisa_batch;

/* Stages between which no window moves. Each has two boxes. */
typedef struct {
    int first, count;
    float thresholds[BLOCK];
    int rights[2 * BLOCK], downs[2 * BLOCK];
    int corners[4][2 * BLOCK]; /* by eighths: from a box's centre in the first plane to its corner in its own */
} lisa_block;

/* ---- Moving windows ---- */

/* By what `lisa_decode_turn` reads. Square roots halve an angle sooner than an arctangent, a sine and a cosine do. */
static inline void turn(lisa_window *window, int period)
{
    float *sums = window->sums;
    double x = sums[LISA_TURN_COS] + 1e-30, y = sums[LISA_TURN_SIN]; /* never both zero */
    for (int halvings = period == 90 ? 2 : 1; halvings; halvings--) {
        const double longer = sqrt(x * x + y * y) + fabs(x), shorter = fabs(y);
        y = copysign(x >= 0 ? shorter : longer, y);
        x = x >= 0 ? longer : shorter;
    }
    const double unit = (period == 360 && sums[LISA_HEAD] < 0 ? -1 : 1) / sqrt(x * x + y * y);
    const double cosine = x * unit, sine = y * unit, right = sums[LISA_DX], down = sums[LISA_DY];
    sums[LISA_DX] = (float)(cosine * right + sine * down); /* the centre stays */
    sums[LISA_DY] = (float)(cosine * down - sine * right);
    sums[LISA_TURN_COS] = sums[LISA_TURN_SIN] = sums[LISA_HEAD] = 0;

    x = cosine * window->cosine - sine * window->sine;
    y = sine * window->cosine + cosine * window->sine;
    window->cosine = (float)x;
    window->sine = (float)y;
    /* Twice the angle, whose quarter of the circle is the eighth. */
    const double twice_x = x * x - y * y, twice_y = 2 * x * y;
    window->eighths = 2 * (twice_y < -twice_x) + ((twice_y < -twice_x) == (twice_y < twice_x));
}

/* Moves the features still to come to where the sums, clamped, put them. */
CLONED_FOR("avx2")
static void align(const lisa_branch *branch, const lisa_batch *batch)
{
    const float shift = (float)branch->max_shift;
    const double widest = branch->across.max_scale, tallest = branch->down.max_scale;
    const float lows[] = {-shift, -shift, (float)(1 / widest - 1), (float)(1 / tallest - 1)};
    const float highs[] = {shift, shift, (float)(widest - 1), (float)(tallest - 1)};
    const double span_x = branch->across.span * ONE, span_y = branch->down.span * ONE;
    const int long_axis = branch->down.side > branch->across.side ? LISA_DH : LISA_DW;
    const int period = branch->angle_period;
    for (int position = 0; period && position < batch->count; position++)
        turn(&batch->windows[batch->alive[position]], period);
    for (int position = 0, count = batch->count; position < count; position++) {
        lisa_window *window = &batch->windows[batch->alive[position]];
        float *sums = window->sums;
        for (int axis = 0; axis < 4; axis++) {
            const float raised = MAX(sums[LISA_DX + axis], lows[axis]);
            sums[LISA_DX + axis] = MIN(raised, highs[axis]);
        }
        const double x = sums[LISA_DX] * span_x, y = sums[LISA_DY] * span_y;
        if (period) { /* its features follow the long side alone */
            const double cosine = window->cosine, sine = window->sine;
            const double scale = ONE + (double)sums[long_axis] * ONE;
            window->x = window->start_x * ONE + (int32_t)(cosine * x - sine * y);
            window->y = window->start_y * ONE + (int32_t)(sine * x + cosine * y);
            window->scale_x = window->scale_y = (int32_t)(scale * cosine);
            window->skew = (int32_t)(scale * sine);
        } else {
            window->x = window->start_x * ONE + (int32_t)x;
            window->y = window->start_y * ONE + (int32_t)y;
            window->scale_x = ONE + (int32_t)(sums[LISA_DW] * ONE);
            window->scale_y = ONE + (int32_t)(sums[LISA_DH] * ONE);
        }
    }
}

/* ---- Stages ---- */

/* Makes `block` the stages that follow it, up to the next that moves the windows. */
static inline void next_block(const lisa_branch *branch, const lisa_picture *picture, double speed, lisa_block *block)
{
    const lisa_stage *stage;
    block->first += block->count;
    block->count = 0;
    do {
        stage = &branch->stages[block->first + block->count];
        const double raise = speed * ((double)stage->fastest_threshold - stage->threshold);
        block->thresholds[block->count] = (float)(stage->threshold + raise);
        for (int side = 0; side < 2; side++) {
            const lisa_feature_box *box = &stage->boxes[side];
            const int lane = 2 * block->count + side;
            block->rights[lane] = box->right;
            block->downs[lane] = box->down;
            for (int eighths = 0; eighths < 4; eighths++)
                block->corners[eighths][lane] =
                    (box->planes[eighths] * picture->height - box->half_side) * picture->width - box->half_side;
        }
    } while (++block->count < BLOCK && block->first + block->count < branch->stage_count && !stage->applies);
}

/* Where a window reads a block's boxes, as indices into planes of that `width`. */
static inline void place_boxes(const lisa_block *block, const lisa_window *window, int width, int *restrict places)
{
    for (int lane = 0; lane < 2 * BLOCK; lane++) {
        const int right = block->rights[lane], down = block->downs[lane];
        const int x = (window->x + ONE / 2 + window->scale_x * right - window->skew * down) >> SUBPIXEL_BITS;
        const int y = (window->y + ONE / 2 + window->skew * right + window->scale_y * down) >> SUBPIXEL_BITS;
        places[lane] = y * width + x + block->corners[window->eighths][lane];
    }
}

/* Where a stage's row for a feature's `value` begins, in the branch's rows and slopes. */
static inline size_t row_of(const lisa_branch *branch, int stage, int value)
{
    return ((size_t)stage * branch->bin_count + branch->stages[stage].bin_of_value[value + LISA_MAX_VALUE]) * LISA_ROW;
}

/* Reads a block's `values` at a window's `places`, and returns whether its `confidence` passes every stage. It reads
 * on after one has rejected it, since no branch there could be predicted. */
static inline int passes(const lisa_branch *branch, const lisa_block *block, const uint8_t *planes, const int *places,
                         float confidence, int *restrict values)
{
    int passed = 1;
    for (int step = 0; step < block->count; step++, places += 2) {
        values[step] = branch->logarithms[planes[places[0]]] - branch->logarithms[planes[places[1]]];
        confidence += branch->rows[row_of(branch, block->first + step, values[step]) + LISA_CONFIDENCE];
        passed &= confidence >= block->thresholds[step];
    }
    return passed;
}

static inline void add_rows(const lisa_branch *branch, const lisa_block *block, const int *values, float *restrict sums)
{
    for (int step = 0; step < block->count; step++) {
        const float *row = branch->rows + row_of(branch, block->first + step, values[step]);
        for (int axis = 0; axis < LISA_ROW; axis++)
            sums[axis] += row[axis];
    }
}

static inline void add_sloped_rows(const lisa_branch *branch, const lisa_block *block, const int *values,
                                   float *restrict sums)
{
    for (int step = 0; step < block->count; step++) {
        const size_t row = row_of(branch, block->first + step, values[step]);
        const float share = (float)values[step] / LISA_MAX_VALUE;
        for (int axis = 0; axis < LISA_ROW; axis++)
            sums[axis] += branch->rows[row + axis] + branch->slopes[row + axis] * share;
    }
}

/* Each step is a loop of its own, so that no window waits for the verdict on the one before. */
CLONED_FOR("avx2")
static void run_block(const lisa_branch *branch, const lisa_block *block, const lisa_tile *tile,
                      lisa_batch *restrict batch)
{
    const int count = batch->count;
    lisa_window *windows = batch->windows;
    int *alive = batch->alive;
    int places[WINDOWS_AT_ONCE][2 * BLOCK], values[WINDOWS_AT_ONCE][BLOCK], passed[WINDOWS_AT_ONCE];
    for (int position = 0; position < count; position++)
        place_boxes(block, &windows[alive[position]], tile->picture.width, places[position]);
    for (int position = 0; position < count; position++) {
        const float confidence = windows[alive[position]].sums[LISA_CONFIDENCE];
        passed[position] = passes(branch, block, tile->planes, places[position], confidence, values[alive[position]]);
    }
    int kept = 0;
    for (int position = 0; position < count; position++) {
        alive[kept] = alive[position];
        kept += passed[position];
    }
    batch->count = kept;
    for (int position = 0; position < kept; position++) {
        const int index = alive[position];
        if (branch->slopes)
            add_sloped_rows(branch, block, values[index], windows[index].sums);
        else
            add_rows(branch, block, values[index], windows[index].sums);
    }
}

static void run_stages(const lisa_branch *branch, const lisa_tile *tile, double speed, lisa_batch *batch)
{
    lisa_block block = {0, 0, {0}, {0}, {0}, {{0}}};
    while (batch->count && block.first + block.count < branch->stage_count) {
        next_block(branch, &tile->picture, speed, &block);
        run_block(branch, &block, tile, batch);
        if (branch->stages[block.first + block.count - 1].applies)
            align(branch, batch);
    }
}

/* ---- From a grid of windows to survivors ---- */

/* Where a window of the height `size` ended up, in pixels of the image. */
static lisa_box box_of(const lisa_branch *branch, const lisa_tile *tile, const lisa_window *window, double size)
{
    const lisa_window_side *across = &branch->across, *down = &branch->down;
    const double pixel = size / down->side;
    const double dx = CLAMP((double)window->sums[LISA_DX], -branch->max_shift, branch->max_shift);
    const double dy = CLAMP((double)window->sums[LISA_DY], -branch->max_shift, branch->max_shift);
    const double scale_x = CLAMP(1.0 + window->sums[LISA_DW], 1 / across->max_scale, across->max_scale);
    const double scale_y = CLAMP(1.0 + window->sums[LISA_DH], 1 / down->max_scale, down->max_scale);
    const double angle = atan2(window->sine, window->cosine) / DEGREE;
    lisa_box box = {(tile->left + window->start_x) * pixel, (tile->top + window->start_y) * pixel,
                    across->side * pixel * scale_x, size * scale_y, angle};
    lisa_shift_box(&box, dx * across->span * pixel, dy * down->span * pixel);
    if (branch->angle_period)
        box.angle -= branch->angle_period * floor(box.angle / branch->angle_period);
    return box;
}

/* Fills the batch with the grid's windows from number `begin` on, row by row. */
static void start_windows(lisa_batch *batch, const lisa_tile *tile, lisa_centres columns, lisa_centres rows, int begin)
{
    const lisa_window unmoved = {{0}, 0, 0, ONE, ONE, 0, 1, 0, 0, 0, 0};
    int row = begin / columns.count, column = begin % columns.count;
    batch->count = MIN(columns.count * rows.count - begin, WINDOWS_AT_ONCE);
    for (int index = 0, count = batch->count; index < count; index++) {
        lisa_window *window = &batch->windows[index];
        *window = unmoved;
        window->start_x = (int16_t)(columns.first + column * columns.step - tile->left);
        window->start_y = (int16_t)(rows.first + row * rows.step - tile->top);
        window->x = window->start_x * ONE;
        window->y = window->start_y * ONE;
        batch->alive[index] = index;
        if (++column == columns.count) {
            column = 0;
            row++;
        }
    }
}

/* Adds to the survivors those of a branch's windows in the detector's tile. Returns LISA_OK or LISA_TOO_CROWDED. */
int lisa_run_cascade(lisa_detector *self, int branch_index, lisa_centres columns, lisa_centres rows, double size)
{
    const lisa_branch *branch = &self->model->branches[branch_index];
    lisa_batch batch;
    batch.windows = self->windows;
    for (int begin = 0; begin < columns.count * rows.count; begin += WINDOWS_AT_ONCE) {
        start_windows(&batch, &self->tile, columns, rows, begin);
        run_stages(branch, &self->tile, self->options.speed, &batch);
        if (batch.count > self->capacity - self->survivor_count)
            return LISA_TOO_CROWDED;
        for (int position = 0; position < batch.count; position++) {
            const lisa_window *window = &batch.windows[batch.alive[position]];
            const lisa_box box = box_of(branch, &self->tile, window, size);
            const lisa_object survivor = {box, window->sums[LISA_CONFIDENCE], branch->classes[0], branch_index};
            self->survivors[self->survivor_count++] = survivor;
        }
    }
    return LISA_OK;
}

void lisa_prepare_cascade(lisa_detector *self)
{
    self->windows = ALLOCATE(self, WINDOWS_AT_ONCE, lisa_window);
}
