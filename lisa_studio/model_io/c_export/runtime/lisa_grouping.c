/* From many boxes on one object to one. Each best remaining box leads a group, and takes those that overlap it. */
#include "lisa_internal.h"

typedef struct lisa_rank {
    double key;
    int index; /* of an object; it breaks ties */
    int place; /* of its member */
} lisa_rank;

/* What grouping knows of an object. */
typedef struct lisa_member {
    lisa_bounds hull;
    lisa_outline outline;
    double cost; /* of lying in or around a better one */
    int is_taken;
} lisa_member;

/* ---- Heapsort, since qsort may allocate ---- */

static inline int precedes(lisa_rank a, lisa_rank b)
{
    return (a.key < b.key) | ((a.key == b.key) & (a.index < b.index));
}

static void sink(lisa_rank *heap, int count, int place, lisa_rank rank)
{
    for (int child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && precedes(heap[child], heap[child + 1]);
        if (!precedes(rank, heap[child]))
            break;
        heap[place] = heap[child];
    }
    heap[place] = rank;
}

static void sort(lisa_rank *ranks, int count)
{
    for (int place = count / 2 - 1; place >= 0; place--)
        sink(ranks, count, place, ranks[place]);
    while (--count > 0) {
        const lisa_rank last = ranks[count];
        ranks[count] = ranks[0];
        sink(ranks, count, 0, last);
    }
}

/* The first of some sorted ranks whose key is at least `key`. */
static int first_from(const lisa_rank *ranks, int count, double key)
{
    int low = 0, high = count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (ranks[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void lisa_copy_best_first(lisa_detector *self, const lisa_object *objects, int count, lisa_object *sorted)
{
    for (int index = 0; index < count; index++) {
        const lisa_rank rank = {-objects[index].score, index, 0};
        self->by_score[index] = rank;
    }
    sort(self->by_score, count);
    for (int place = 0; place < count; place++)
        sorted[place] = objects[self->by_score[place].index];
}

/* ---- Groups ---- */

/* Makes members of one branch's objects, in the order of their tops, and ranks them by score. Returns how many. */
static int rank_members(lisa_detector *self, const lisa_object *objects, int object_count, int branch, double thinnest)
{
    int count = 0;
    for (int index = 0; index < object_count; index++) {
        if (branch == ANY_BRANCH || objects[index].branch == branch) {
            const lisa_rank rank = {lisa_outline_hull(lisa_outline_of(objects[index].box, thinnest)).top, index, 0};
            self->by_top[count++] = rank;
        }
    }
    sort(self->by_top, count);
    for (int place = 0; place < count; place++) {
        const int index = self->by_top[place].index;
        const lisa_outline outline = lisa_outline_of(objects[index].box, thinnest);
        const lisa_member member = {lisa_outline_hull(outline), outline, 0, 0};
        const lisa_rank rank = {-objects[index].score, index, place};
        self->members[place] = member;
        self->by_score[place] = rank;
    }
    sort(self->by_score, count);
    return count;
}

static inline int touch(lisa_bounds a, lisa_bounds b)
{
    return (a.left < b.right) & (b.left < a.right) & (a.top < b.bottom) & (b.top < a.bottom);
}

/* Adds a box, written as the same rectangle with the angle nearest to `angle`. */
static void add_box(lisa_box *total, lisa_box box, double angle, double weight)
{
    const double quarters = floor((box.angle - angle) / 90 + 0.5);
    const int exchange = quarters != 2 * floor(quarters / 2);
    total->centre_x += weight * box.centre_x;
    total->centre_y += weight * box.centre_y;
    total->width += weight * (exchange ? box.height : box.width);
    total->height += weight * (exchange ? box.width : box.height);
    total->angle += weight * (box.angle - 90 * quarters);
}

/* The group of one leader, among the members from `begin` up to `end`. */
static lisa_object gather(lisa_detector *self, const lisa_object *objects, const lisa_grouping *rule, lisa_rank rank,
                          int begin, int end)
{
    const lisa_member leader = self->members[rank.place];
    const double leader_area = leader.outline.width * leader.outline.height;
    /* Without a cost for being covered, only boxes that may be the same object matter. */
    const int cover_costs = rule->covered_cost || rule->covered_share;
    const double least_share = cover_costs ? 0 : rule->same_object / (1 + rule->same_object);
    lisa_object best = objects[rank.index];
    lisa_box total = best.box;
    double weights = 1;
    self->members[rank.place].is_taken = 1;
    for (int place = begin; place < end; place++) {
        lisa_member *member = &self->members[place];
        if (member->is_taken | !touch(leader.hull, member->hull))
            continue;
        const lisa_object *object = &objects[self->by_top[place].index];
        const double area = member->outline.width * member->outline.height;
        const double shared = lisa_shared_area(&leader.outline, &member->outline, least_share * (leader_area + area));
        const double behind = best.score - object->score;
        if (shared >= rule->same_object * (leader_area + area - shared)) {
            const double weight = exp(-behind / rule->softness);
            add_box(&total, object->box, best.box.angle, weight);
            weights += weight;
            member->is_taken = 1;
        } else {
            const double covered = shared / MIN(leader_area, area);
            member->cost = MAX(member->cost, covered * covered * (rule->covered_cost + rule->covered_share * behind));
        }
    }
    const lisa_box mean = {total.centre_x / weights, total.centre_y / weights, total.width / weights,
                           total.height / weights, total.angle / weights};
    best.box = mean;
    best.score += rule->agreement * log(weights) - leader.cost;
    return best;
}

/* Groups the `objects` of one branch, or of ANY_BRANCH. Returns the number of `groups`. */
int lisa_group(lisa_detector *self, const lisa_object *objects, int count, int branch, const lisa_grouping *rule,
               lisa_object *groups)
{
    const int member_count = rank_members(self, objects, count, branch, rule->thinnest);
    double tallest = 0;
    for (int place = 0; place < member_count; place++)
        tallest = MAX(tallest, self->members[place].hull.bottom - self->members[place].hull.top);

    int group_count = 0;
    for (const lisa_rank *rank = self->by_score; rank < self->by_score + member_count; rank++) {
        const lisa_member *leader = &self->members[rank->place];
        if (leader->is_taken)
            continue;
        /* Only a band of the image can touch it, so that large images do not cost the square of their objects. */
        const int begin = first_from(self->by_top, member_count, leader->hull.top - tallest);
        const int end = first_from(self->by_top, member_count, leader->hull.bottom);
        groups[group_count++] = gather(self, objects, rule, *rank, begin, end);
    }
    return group_count;
}

void lisa_prepare_grouping(lisa_detector *self)
{
    self->members = ALLOCATE(self, self->capacity, lisa_member);
    self->by_score = ALLOCATE(self, self->capacity, lisa_rank);
    self->by_top = ALLOCATE(self, self->capacity, lisa_rank);
}
