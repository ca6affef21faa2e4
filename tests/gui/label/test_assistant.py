from lisa_studio.boxes import Box
from lisa_studio.jobs.labelling.issues import Fault
from lisa_studio.overlap import ious
from tests import blobs


def face_of(user, scene):
    """One of the scene's faces, where the model puts it."""
    found = [each.box for each in user.session.detector.detect(user.canvas.picture.pixels)]
    assert ious(found[0], [label.box for label in scene.labels]).max() > 0.5
    return found[0]


def rough(box):
    return Box(box.x + 0.12 * box.w, box.y - 0.08 * box.h, box.w, box.h)


def test_the_run_s_detections_are_offered_and_nothing_is_stored_until_the_answer(helped, scenes):
    offered = helped.space.state.suggestions
    assert len(offered) >= len(scenes[0].labels) - 1
    assert helped.labels == []
    helped.press("Y", "N")
    assert [(label.box, label.is_object) for label in helped.labels] == [(offered[0].box, True)]
    helped.press("D", "A")
    assert [label.box for label in helped.space.state.suggestions] == [label.box for label in offered[2:]]


def test_with_no_suggestion_to_take_back_a_change_of_workspace_refills_no_panel(user, qtbot):
    with qtbot.assertNotEmitted(user.space.state.changed):
        user.press("Ctrl+8", "Ctrl+1")
    assert user.space.isVisible()


def test_accepting_all_is_one_undo_step(helped):
    offered = len(helped.space.state.suggestions)
    helped.press("Shift+Y")
    assert [label.is_object for label in helped.labels] == [True] * offered
    helped.press("Ctrl+Z")
    assert (helped.labels, len(helped.space.state.suggestions)) == ([], offered)


def test_completing_never_turns_an_unanswered_suggestion_into_background(helped):
    offered = len(helped.space.state.suggestions)
    helped.press("Return", "Ctrl+Return")
    first, second, _ = helped.project.images.all()
    assert (first.complete, first.objects, first.suggestions) == ({"face"}, {}, {"face": offered})
    assert (second.complete, bool(second.objects), second.suggestions) == ({"face"}, True, {})


def test_suggestions_on_all_images_are_answered_in_the_gallery(helped):
    helped.press("Ctrl+G")
    pending = sum(image.suggestions["face"] for image in helped.project.images.all())
    helped.press("G")
    helped.click_row(helped.space.views.gallery.grid, 0)
    helped.press("N", "Shift+Y")
    assert helped.project.labels.counts()["face"] == pending - 1
    helped.press("Ctrl+Z")
    assert helped.project.labels.counts()["face"] == 0


def test_snap_moves_a_rough_box_only_once_it_is_accepted(helped, scenes):
    face = face_of(helped, scenes[0])
    helped.press("T")
    helped.given(rough(face))
    helped.press("S", "N")
    assert helped.labels[0].box == rough(face)
    helped.press("S", "Y")
    assert ious(helped.labels[0].box, face) > ious(rough(face), face) + 0.1


def test_snap_names_an_image_that_it_cannot_read(helped, messages):
    helped.given((10, 10, 50, 50))
    path = helped.project.images.get(helped.session.image_id).path
    path.write_bytes(b"spoilt")
    helped.press("S")
    assert path.name in messages()[0]


def test_one_click_places_a_whole_box(helped, scenes):
    face = face_of(helped, scenes[0])
    helped.press("K")
    helped.click(rough(face).centre)
    helped.settle()
    assert ious(helped.labels[0].box, face) > 0.75


def test_the_audit_leads_to_each_fault_and_mends_it_on_a_key(helped, scenes):
    face = face_of(helped, scenes[0])
    helped.given(rough(face))
    helped.press("D", "Ctrl+U")
    audit = helped.space.audit_panel
    assert helped.session.image_id == audit.issues[0].image.id
    assert len(helped.labels) == 1
    faults = [issue.fault for issue in audit.issues]
    helped.click_row(audit.view, faults.index(Fault.MISPLACED))
    helped.press("Y")
    assert ious(helped.labels[0].box, face) > ious(rough(face), face) + 0.1
    for _ in range(2):
        helped.click_row(audit.view, faults.index(Fault.UNLABELLED))
        helped.press("Y")
        assert len(helped.labels) == 2


def test_the_audit_never_lists_a_detection_that_was_turned_down(helped):
    def unlabelled():
        helped.press("Ctrl+U")
        return [each.label.box for each in helped.space.audit_panel.issues if each.fault is Fault.UNLABELLED]

    rejected = helped.space.state.suggestions[0].box
    helped.press("N", "Return")
    before = unlabelled()
    assert rejected not in before
    helped.press("N")
    assert before[0] not in unlabelled()
    assert helped.project.labels.counts()["face"] == 0


def test_the_slider_sets_how_many_boxes_are_suggested(with_parts):
    sure, likely, unlikely = 100, 92, 88  # shades
    picture = blobs.scene((sure, Box(20, 20, 60, 30)), (likely, Box(120, 20, 60, 30)), (unlikely, Box(220, 20, 60, 30)))
    user, counts = with_parts(picture, picture[::-1]), []
    for key in ("Home", "End"):
        user.space.help_bar.eagerness.setFocus()
        user.press(key, "Ctrl+G")
        counts.append([image.suggestions["nut"] for image in user.project.images.all()])
    assert counts == [[1, 1], [3, 3]]


def test_the_next_useful_image_is_one_that_is_left_to_do(helped):
    _, done, left = helped.project.images.all()
    helped.project.images.set_complete([done.id], ["face"])
    helped.press("U")
    assert helped.session.image_id == left.id


def test_one_key_finishes_an_image_and_goes_to_the_most_useful(helped):
    first, done, left = helped.project.images.all()
    helped.project.images.set_complete([done.id], ["face"])
    helped.press("Shift+F")
    finished = helped.project.images.get(first.id)
    assert (finished.complete, bool(finished.objects), helped.session.image_id) == ({"face"}, True, left.id)
