/* The verifier: its network looks at each proposal, and gives it a class, a score and a better box. */
#include "lisa_internal.h"

/* The network's outputs: the axes of a stage's row, whether the box fits already, and the logits. */
enum { DX, DY, DW, DH, TURN, FIT = LISA_ROW - LISA_DX, BACKGROUND, FIRST_CLASS };

/* What the network sees of a box. The margin is the same all round, so that a thin box that is off shows its object. */
static lisa_box frame_of(const lisa_verifier *verifier, lisa_box box)
{
    const double margin = verifier->margin * (box.width + box.height) / 2;
    box.width += margin;
    box.height += margin;
    return box;
}

static double log_add_exp(double a, double b)
{
    return MAX(a, b) + log1p(exp(-fabs(a - b)));
}

/* The likeliest class of those that its branch proposes. The score is its log-odds, less what a poor fit costs. */
static void classify(const lisa_model *model, const float *outputs, lisa_object *object)
{
    const lisa_branch *branch = &model->branches[object->branch];
    const float *logits = outputs + FIRST_CLASS;
    int best = branch->classes[0];
    for (int index = 1; index < branch->class_count; index++)
        if (logits[branch->classes[index]] > logits[best])
            best = branch->classes[index];
    double others = outputs[BACKGROUND];
    for (int index = 0; index < model->class_count; index++)
        if (index != best)
            others = log_add_exp(others, logits[index]);
    object->class_index = best;
    object->score = logits[best] - others - model->verifier->fit_weight * log_add_exp(0, -outputs[FIT]);
}

/* A box that sticks out becomes what the image holds of its hull, unless that is little. */
static lisa_box held_inside(lisa_box box, int width, int height)
{
    const lisa_bounds hull = lisa_hull(box);
    const double left = MAX(hull.left, 0), right = MIN(hull.right, width);
    const double top = MAX(hull.top, 0), bottom = MIN(hull.bottom, height);
    const lisa_box cut = {(left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 0};
    const int sticks_out = hull.left < 0 || hull.top < 0 || hull.right > width || hull.bottom > height;
    const int is_enough = 4 * cut.width >= hull.right - hull.left && 4 * cut.height >= hull.bottom - hull.top;
    return sticks_out && is_enough ? cut : box;
}

static lisa_box corrected(const lisa_detector *self, const float *outputs, lisa_box box, int period)
{
    const lisa_verifier *verifier = self->model->verifier;
    const lisa_box frame = frame_of(verifier, box);
    double steps[TURN];
    for (int axis = DX; axis <= DH; axis++)
        steps[axis] = CLAMP(outputs[axis], -verifier->max_step, verifier->max_step);
    const double right = steps[DX] * verifier->shift_unit, down = steps[DY] * verifier->shift_unit;
    lisa_shift_box(&box, right * frame.width, down * frame.height);
    box.width *= exp(steps[DW] * verifier->sides_unit);
    box.height *= exp(steps[DH] * verifier->sides_unit);
    box.angle = period ? box.angle + lisa_decode_turn(outputs + TURN, period) / DEGREE : 0;
    const int ends_at_border = verifier->keeps_inside && (!period || verifier->upright_at_border);
    return ends_at_border ? held_inside(box, self->width, self->height) : box;
}

/* Gives each object the class, the score and the box that the network sees there. */
static void look(lisa_detector *self, lisa_object *const *objects, int count)
{
    const lisa_model *model = self->model;
    const lisa_verifier *verifier = model->verifier;
    const int output_count = verifier->layers[verifier->layer_count - 1].outputs;
    for (int begin = 0; begin < count; begin += CROPS_AT_ONCE) {
        const int crops = MIN(count - begin, CROPS_AT_ONCE);
        lisa_box frames[CROPS_AT_ONCE];
        for (int crop = 0; crop < crops; crop++)
            frames[crop] = frame_of(verifier, objects[begin + crop]->box);
        const float *outputs = lisa_run_network(self, frames, crops);
        for (int crop = 0; crop < crops; crop++, outputs += output_count) {
            lisa_object *object = objects[begin + crop];
            classify(model, outputs, object);
            object->box = corrected(self, outputs, object->box, model->classes[object->class_index].angle_period);
        }
    }
}

static int deserves_look(const lisa_detector *self, const lisa_object *proposal)
{
    const lisa_branch *branch = &self->model->branches[proposal->branch];
    const double least = branch->least_score;
    return proposal->score >= least + self->options.speed * (branch->fastest_least_score - least);
}

/* If it is promising, and the first look moved it. */
static int deserves_second_look(const lisa_verifier *verifier, const lisa_object *proposal, const lisa_object *judged)
{
    const lisa_outline before = lisa_outline_of(proposal->box, 0), after = lisa_outline_of(judged->box, 0);
    const double shared = lisa_shared_area(&before, &after, 0);
    const double iou = shared / (before.width * before.height + after.width * after.height - shared);
    return judged->score >= verifier->second_look && iou < verifier->unmoved;
}

/* The network sees every box at one size, so it cannot know that a size is unusual in a class. */
static double size_cost(const lisa_detector *self, const lisa_object *object)
{
    const lisa_verifier *verifier = self->model->verifier;
    if (!verifier->size_priors || self->options.min_size || self->options.max_size)
        return 0;
    const lisa_size_prior *prior = &verifier->size_priors[object->class_index];
    const double gap = log(object->box.width * object->box.height) / 2 - prior->usual;
    const double spreads = gap / (gap < 0 ? prior->below : prior->above);
    return MIN(verifier->max_size_cost, spreads * spreads / 2);
}

/* Replaces the detector's proposals with objects, and returns how many. */
int lisa_verify(lisa_detector *self, int proposal_count)
{
    const lisa_verifier *verifier = self->model->verifier;
    lisa_object *proposals = self->proposals;
    lisa_object *judged = self->survivors; /* whose room is free by now */
    int count = 0;
    for (int index = 0; index < proposal_count; index++) {
        if (deserves_look(self, &proposals[index])) {
            judged[count] = proposals[count] = proposals[index];
            self->to_look_at[count] = &judged[count];
            count++;
        }
    }
    look(self, self->to_look_at, count);

    int again = 0;
    for (int index = 0; index < count; index++)
        if (deserves_second_look(verifier, &proposals[index], &judged[index]))
            self->to_look_at[again++] = &judged[index];
    look(self, self->to_look_at, again);

    for (int index = 0; index < count; index++) {
        judged[index].score += verifier->cascade_weight * (proposals[index].score - verifier->cascade_offset);
        judged[index].score -= size_cost(self, &judged[index]);
    }
    return lisa_group(self, judged, count, ANY_BRANCH, &verifier->grouping, proposals);
}

void lisa_prepare_verifier(lisa_detector *self)
{
    self->to_look_at = ALLOCATE(self, self->capacity, lisa_object *);
    lisa_prepare_crops(self);
    lisa_prepare_network(self);
}
