/* Where windows start. On level number n, a window stands for an object `scale_step` to the power n times its size.
 * A level is scanned a tile at a time, and the model's branches share each tile's planes.
 */
#include "lisa_internal.h"

static int divide_up(int length, int part)
{
    return (length + part - 1) / part;
}

/* ---- Which levels ---- */

/* The height of a branch's windows on a level, in pixels of the image. */
static double window_size(const lisa_model *model, const lisa_branch *branch, int number)
{
    return branch->down.side * pow(model->scale_step, number);
}

static int nearest_level(const lisa_model *model, const lisa_branch *branch, double size)
{
    return (int)lrint(log(size / branch->down.side) / log(model->scale_step));
}

static int first_level(const lisa_detector *self, const lisa_branch *branch)
{
    const double usual = branch->min_size * pow(branch->fastest_size_factor, sqrt(self->options.speed));
    return nearest_level(self->model, branch, smallest_size(&self->options, usual));
}

static int last_level(const lisa_detector *self, const lisa_branch *branch)
{
    const double across = (double)self->width / branch->across.span, down = (double)self->height / branch->down.span;
    const double room = branch->angle_period ? MAX(across, down) : MIN(across, down);
    const double fits = room * branch->down.side / (1 - branch->overhang);
    return nearest_level(self->model, branch, self->options.max_size ? MIN(fits, self->options.max_size) : fits);
}

static int scans(const lisa_detector *self, const lisa_branch *branch, int number)
{
    return first_level(self, branch) <= number && number <= last_level(self, branch);
}

static int lowest_level(const lisa_detector *self)
{
    int lowest = INT_MAX;
    for (int index = 0; index < self->model->branch_count; index++)
        lowest = MIN(lowest, first_level(self, &self->model->branches[index]));
    return lowest;
}

static int highest_level(const lisa_detector *self)
{
    int highest = INT_MIN;
    for (int index = 0; index < self->model->branch_count; index++)
        highest = MAX(highest, last_level(self, &self->model->branches[index]));
    return highest;
}

/* Any branch gives the same zoom but for its last bit, which can round the level's size. The engine asks the last. */
static lisa_level level_at(const lisa_detector *self, int number)
{
    const lisa_model *model = self->model;
    const lisa_branch *branch = &model->branches[model->branch_count - 1];
    while (branch > model->branches && !scans(self, branch, number))
        branch--;
    const double zoom = branch->down.side / window_size(model, branch, number);
    return lisa_level_at(model->scans_colour ? &self->colour : &self->grey, zoom);
}

double lisa_largest_zoom(const lisa_detector *self)
{
    return pow(self->model->scale_step, -lowest_level(self));
}

/* ---- Which windows ---- */

static int pixel_step(const lisa_detector *self, const lisa_branch *branch, const lisa_window_side *side)
{
    return (int)MAX(1, lrint(branch->step * pow(branch->fastest_step_factor, self->options.speed) * side->span));
}

/* One of `parts` equal shares of the centres, which lie evenly about the middle of `length` pixels. */
static lisa_centres centres(const lisa_detector *self, const lisa_branch *branch, const lisa_window_side *side,
                            int length, int part, int parts)
{
    const int step = pixel_step(self, branch, side);
    const int steps = (int)MAX(0, ceil((length - side->inset) / step) - 1);
    const int begin = (int)((steps + 1LL) * part / parts), end = (int)((steps + 1LL) * (part + 1) / parts);
    const lisa_centres share = {(length - steps * step) / 2 + begin * step, step, end - begin};
    return share;
}

/* One tile's place among its level's. */
typedef struct {
    lisa_level level;
    int level_number;
    int column, columns, row, rows;
} tile_place;

/* A branch's windows in a tile. Returns whether there are any. */
static int windows_in(const lisa_detector *self, const lisa_branch *branch, const tile_place *place,
                      lisa_centres *columns, lisa_centres *rows)
{
    *columns = centres(self, branch, &branch->across, place->level.width, place->column, place->columns);
    *rows = centres(self, branch, &branch->down, place->level.height, place->row, place->rows);
    return columns->count && rows->count && scans(self, branch, place->level_number);
}

/* No smaller image has more. */
double lisa_count_windows(const lisa_detector *self)
{
    double count = 0;
    for (int index = 0; index < self->model->branch_count; index++) {
        const lisa_branch *branch = &self->model->branches[index];
        for (int number = first_level(self, branch); number <= last_level(self, branch); number++) {
            const lisa_level level = level_at(self, number);
            const double across = centres(self, branch, &branch->across, level.width, 0, 1).count;
            count += across * centres(self, branch, &branch->down, level.height, 0, 1).count;
        }
    }
    return count;
}

/* ---- Tiles ---- */

/* Lays the detector's tile over all that its windows may read. Returns whether it has any windows. */
static int place_tile(lisa_detector *self, const tile_place *place)
{
    int left = INT_MAX, top = INT_MAX, right = 0, bottom = 0;
    lisa_centres columns, rows;
    for (int index = 0; index < self->model->branch_count; index++) {
        const lisa_branch *branch = &self->model->branches[index];
        if (windows_in(self, branch, place, &columns, &rows)) {
            left = MIN(left, columns.first - branch->across.reach);
            top = MIN(top, rows.first - branch->down.reach);
            right = MAX(right, columns.first + (columns.count - 1) * columns.step + branch->across.reach);
            bottom = MAX(bottom, rows.first + (rows.count - 1) * rows.step + branch->down.reach);
        }
    }
    if (left == INT_MAX)
        return 0;
    self->tile.left = left;
    self->tile.top = top;
    self->tile.picture.width = divide_up(right - left, VECTOR_BYTES) * VECTOR_BYTES;
    self->tile.picture.height = bottom - top;
    return 1;
}

static int scan_tile(lisa_detector *self, const tile_place *place)
{
    if (!place_tile(self, place))
        return LISA_OK;
    lisa_cut_tile(&place->level, &self->tile);
    lisa_compute_planes(&self->tile);
    int error = LISA_OK;
    lisa_centres columns, rows;
    for (int index = 0; index < self->model->branch_count && !error; index++) {
        const lisa_branch *branch = &self->model->branches[index];
        if (windows_in(self, branch, place, &columns, &rows))
            error = lisa_run_cascade(self, index, columns, rows, window_size(self->model, branch, place->level_number));
    }
    return error;
}

/* Fills the detector's survivors. Returns LISA_OK or LISA_TOO_CROWDED. */
int lisa_scan(lisa_detector *self)
{
    int error = LISA_OK;
    self->survivor_count = 0;
    for (int number = lowest_level(self); number <= highest_level(self); number++) {
        const lisa_level level = level_at(self, number);
        const int columns = divide_up(level.width, self->model->tile_width);
        const int rows = divide_up(level.height, self->model->tile_height);
        for (int tile = 0; tile < columns * rows && !error; tile++) {
            const tile_place place = {level, number, tile % columns, columns, tile / columns, rows};
            error = scan_tile(self, &place);
        }
    }
    return error;
}

/* The most that a tile needs along one side: the branches' windows are not quite in the same places. */
static int tile_room(const lisa_window_side *side, int step, int centres_length)
{
    return centres_length + 2 * side->reach + side->span + 3 * step + VECTOR_BYTES + 4;
}

void lisa_prepare_scan(lisa_detector *self)
{
    const lisa_model *model = self->model;
    int width = 0, height = 0;
    for (int index = 0; index < model->branch_count; index++) {
        const lisa_branch *branch = &model->branches[index];
        width = MAX(width, tile_room(&branch->across, pixel_step(self, branch, &branch->across), model->tile_width));
        height = MAX(height, tile_room(&branch->down, pixel_step(self, branch, &branch->down), model->tile_height));
    }
    self->lacks_memory |= width > MAX_TILE_WIDTH;
    self->tile.picture.components = model->scans_colour ? 3 : 1;
    self->tile.picture.pixels = ALLOCATE(self, width * height * self->tile.picture.components, uint8_t);
    lisa_prepare_planes(self, (size_t)width * height);
    lisa_prepare_cascade(self);
}
