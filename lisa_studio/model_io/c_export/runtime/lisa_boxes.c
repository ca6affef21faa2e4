/* The geometry of boxes at any angle. */
#include "lisa_internal.h"

/* As if the box were at least `thinnest` times as thick as it is long. */
lisa_outline lisa_outline_of(lisa_box box, double thinnest)
{
    const double least = thinnest * MAX(box.width, box.height);
    const double width = MAX(box.width, least), height = MAX(box.height, least);
    const double cosine = cos(box.angle * DEGREE), sine = sin(box.angle * DEGREE);
    const lisa_outline outline = {box.centre_x, box.centre_y, width, height, cosine, sine};
    return outline;
}

lisa_bounds lisa_outline_hull(lisa_outline outline)
{
    const double x = outline.centre_x, y = outline.centre_y;
    const double across = (outline.width * fabs(outline.cosine) + outline.height * fabs(outline.sine)) / 2;
    const double down = (outline.width * fabs(outline.sine) + outline.height * fabs(outline.cosine)) / 2;
    const lisa_bounds hull = {x - across, y - down, x + across, y + down};
    return hull;
}

lisa_bounds lisa_hull(lisa_box box)
{
    return lisa_outline_hull(lisa_outline_of(box, 0));
}

/* The mean of a straight line's height, held between -limit and limit. */
static double mean_within(double start, double end, double limit)
{
    const double first = CLAMP(start, -limit, limit), last = CLAMP(end, -limit, limit);
    if (fabs(end - start) < 1e-9 * limit)
        return first;
    return (last * (end - last / 2) - first * (start - first / 2)) / (end - start);
}

/* How much of a line of that `length` lies between -limit and limit. */
static double length_within(double middle, double length, double limit)
{
    const double begin = MAX(middle - length / 2, -limit), end = MIN(middle + length / 2, limit);
    return MAX(end - begin, 0);
}

/* Or 0, if a glance shows that it is under `least`. All is in the first box's frame. */
double lisa_shared_area(const lisa_outline *first, const lisa_outline *second, double least)
{
    const double gap_x = second->centre_x - first->centre_x, gap_y = second->centre_y - first->centre_y;
    const double right = first->cosine * gap_x + first->sine * gap_y;
    const double down = first->cosine * gap_y - first->sine * gap_x;
    const double cosine = second->cosine * first->cosine + second->sine * first->sine;
    const double sine = second->sine * first->cosine - second->cosine * first->sine;
    const double width = second->width, height = second->height;
    const double with_hull = length_within(right, width * fabs(cosine) + height * fabs(sine), first->width / 2) *
                             length_within(down, width * fabs(sine) + height * fabs(cosine), first->height / 2);
    if (with_hull < least)
        return 0;
    if (sine == 0 || with_hull == 0)
        return with_hull;

    /* Green's theorem, over the parts of the second's edges that lie between the first's sides. */
    const double runs[] = {cosine * width, -sine * height, -cosine * width, sine * height};
    const double rises[] = {sine * width, cosine * height, -sine * width, -cosine * height};
    const double limit = first->width / 2;
    double x = right - (runs[0] + runs[1]) / 2, y = down - (rises[0] + rises[1]) / 2;
    double area = 0;
    for (int edge = 0; edge < 4; edge++) {
        const double run = runs[edge], rise = rises[edge];
        const double begin = CLAMP(x, -limit, limit), end = CLAMP(x + run, -limit, limit);
        if (begin != end) {
            const double at_begin = y + (begin - x) * rise / run, at_end = y + (end - x) * rise / run;
            area -= (end - begin) * mean_within(at_begin, at_end, first->height / 2);
        }
        x += run;
        y += rise;
    }
    return area;
}

/* Moves a box by a shift in its own frame. */
void lisa_shift_box(lisa_box *box, double right, double down)
{
    const double cosine = cos(box->angle * DEGREE), sine = sin(box->angle * DEGREE);
    box->centre_x += cosine * right - sine * down;
    box->centre_y += sine * right + cosine * down;
}

/* The radians that the three axes of a turn stand for: a point on a circle that is gone round twice in a whole turn
 * (four times for a period of 90), and whether it is head or tail. */
float lisa_decode_turn(const float *axes, int period)
{
    const float angle = atan2f(axes[1], axes[0]) / (period == 90 ? 4 : 2);
    return period == 360 && axes[2] < 0 ? angle + (float)PI : angle;
}
