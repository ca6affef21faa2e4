"""What each format's own tools mean by what they write."""

import json

import pytest

from lisa_studio.errors import UserError
from tests.formats.examples import boxes, coco_file, picture, read, text_file, voc_file

BOX = (10, 20, 30, 40)
YOLO_BOX = "0.25 0.5 0.3 0.5"


@pytest.fixture
def folder(tmp_path):
    for stem in "abc":
        picture(tmp_path / f"{stem}.jpg")
    return tmp_path


@pytest.mark.parametrize("suffix", [".txt", ".xml"])
def test_no_label_file_is_not_looked_at_and_an_empty_one_is_a_background(folder, suffix):
    if suffix == ".txt":
        text_file(folder / "a.txt", f"0 {YOLO_BOX}")
    else:
        voc_file(folder / "a.xml", "a.jpg", (10, 20, 40, 60))
    text_file(folder / f"b{suffix}", "")
    states = [(image.path.name, bool(image.complete), len(image.labels)) for image in read(folder).images]
    assert states == [("a.jpg", True, 1), ("b.jpg", True, 0), ("c.jpg", False, 0)]


def test_coco_crowds_exhaustiveness_attributes_and_polygons(folder):
    rich = {"attributes": {"age": 3, "name": "Tom"}, "segmentation": [[10, 20, 40, 20, 25, 60]]}
    source = coco_file(
        folder / "a.json",
        {"a.jpg": [rich, {"bbox": BOX, "iscrowd": 1}]},
        ("cat", "dog"),
        not_exhaustive_category_ids=[2],
    )
    labels = read(source)
    cat, crowd = labels.images[0].labels
    assert (cat.box, cat.outline, crowd.ignore) == (BOX, (((10, 20), (40, 20), (25, 60)),), True)
    assert (labels.images[0].complete, labels.attributes) == ({"cat"}, {"age": "number", "name": "category"})


def test_coco_without_annotations_makes_no_backgrounds(folder):
    document = {"images": [{"id": "first", "file_name": "a.jpg"}], "categories": [{"id": 1, "name": "cat"}]}
    (image,) = read(text_file(folder / "a.json", json.dumps(document))).images
    assert (image.complete, image.coco_id) == (set(), "first")


def test_voc_keeps_its_numbers_and_ignores_the_difficult(folder):
    source = voc_file(folder / "a.xml", "a.jpg", (10, 20, "40.0", 60), extra="<difficult>1</difficult>")
    (label,) = read(source).images[0].labels
    assert (label.box, label.ignore, label.class_name) == (BOX, True, "cat")


def test_voc_goes_by_the_pair_when_the_name_inside_is_stale(folder):
    assert boxes(read(voc_file(folder / "b.xml", "a.jpg", (10, 20, 40, 60)))) == {"b": [BOX]}


def test_voc_split_lists_are_kept_and_can_be_read_alone(tmp_path):
    for stem in "abc":
        picture(tmp_path / "JPEGImages" / f"{stem}.jpg")
        voc_file(tmp_path / "Annotations" / f"{stem}.xml", f"{stem}.jpg")
    for name, stems in {"trainval": "a\nb", "val": "b", "test": "c"}.items():
        last = text_file(tmp_path / "ImageSets" / "Main" / f"{name}.txt", stems)
    assert [image.split for image in read(tmp_path).images] == ["train", "val", "test"]
    assert boxes(read(last)) == {"c": []}


def test_labelme_shapes(folder):
    shapes = [
        ("cat", "rectangle", [[40, 60], [10, 20]], None),
        ("cat", "circle", [[50, 40], [53, 44]], None),
        ("sofa", "polygon", [[0, 0], [9, 0], [0, 9]], 0),
        ("sofa", "polygon", [[20, 20], [30, 20], [20, 40]], 0),
        ("__ignore__", "polygon", [[0, 0], [5, 0], [0, 5]], None),
        ("cat", "mask", [[0, 0], [5, 5]], None),
        ("nose", "point", [[1, 1]], None),
    ]
    keys = ("label", "shape_type", "points", "group_id")
    document = {"imagePath": "a.jpg", "shapes": [dict(zip(keys, shape, strict=True)) for shape in shapes]}
    labels = read(text_file(folder / "a.json", json.dumps(document)))
    assert boxes(labels) == {"a": [BOX, (45, 35, 10, 10), (0, 0, 30, 40), (0, 0, 5, 5)]}
    assert [label.class_name for label in labels.images[0].labels] == ["cat", "cat", "sofa", None]
    assert (labels.images[0].complete, len(labels.notes)) == ({"sofa"}, 2)


def test_cvat_turned_boxes_and_worded_attributes(folder):
    meta = "<attributes><attribute><name>code</name><input_type>text</input_type></attribute></attributes>"
    text = f"""<annotations><meta><task><labels><label><name>cat</name>{meta}</label></labels></task></meta>
        <image name="a.jpg" subset="Test"><box label="cat" xtl="5" ytl="25" xbr="45" ybr="55" rotation="90">
        <attribute name="code">7</attribute><attribute name="age">7</attribute></box></image></annotations>"""
    (image,) = read(text_file(folder / "a.xml", text)).images
    assert image.labels[0].box == pytest.approx(BOX)
    assert (image.labels[0].attributes, image.split) == ({"code": "7", "age": 7}, "test")


def test_dlib_ignore(folder):
    box = "<box left='10' top='20' width='30' height='40'"
    text = f"<dataset><images><image file='a.jpg'>{box}/>{box} ignore='1'/></image></images></dataset>"
    labels = read(text_file(folder / "a.xml", text)).images[0].labels
    assert [(label.class_name, label.box, label.ignore) for label in labels] == [
        ("object", BOX, False),
        (None, BOX, True),
    ]


def test_yolo_names_stay_as_written_and_polygons_become_outlines(folder):
    text_file(folder / "data.yaml", "names: [no, 010, cat]")
    text_file(folder / "a.txt", f"1 {YOLO_BOX}\n2 0.1 0.25 0.4 0.25 0.25 0.75")
    labels = read(folder)
    assert labels.class_names == ["no", "010", "cat"]
    assert boxes(labels)["a"] == [pytest.approx(BOX)] * 2
    assert [len(label.outline) for label in labels.images[0].labels] == [0, 1]


def test_yolo_splits_with_the_same_file_names(tmp_path):
    for number, split in enumerate(["day", "night"]):
        picture(tmp_path / "images" / split / "1.png")
        text_file(tmp_path / "labels" / split / "1.txt", f"{number} {YOLO_BOX}")
    labels = read(text_file(tmp_path / "data.yaml", "train: images/day\ntest: images/night\nnames:\n  0: a\n  1: b"))
    found = [(image.path.parent.name, image.split, image.labels[0].class_name) for image in labels.images]
    assert found == [("day", "train", "a"), ("night", "test", "b")]


@pytest.mark.parametrize(("line", "cause"), [("0 25 40 30 40", "pixels"), (f"0 {YOLO_BOX} 0.9", "score")])
def test_yolo_lines_that_mean_something_else_are_refused(folder, line, cause):
    with pytest.raises(UserError, match=cause):
        read(text_file(folder / "a.txt", line))


def test_opencv_takes_negatives_only_from_its_list(folder):
    picture(folder / "my cat 2.jpg")
    text_file(folder / "bg.txt", "b.jpg")
    labels = read(text_file(folder / "info.dat", "my cat 2.jpg 1  10 20 30 40"))
    assert boxes(labels) == {"my cat 2": [BOX], "b": []}
    assert [image.complete for image in labels.images] == [set(), {"object"}]


def test_folders_of_crops(tmp_path):
    crop, background = picture(tmp_path / "Pos" / "1.png", (24, 12)), picture(tmp_path / "neg" / "1.png")
    for labels in (read(tmp_path), read(crop.parent, negatives=background.parent)):
        found = [([label.box for label in image.labels], image.complete) for image in labels.images]
        assert found == [([(0, 0, 24, 12)], set()), ([], {"object"})]


@pytest.mark.parametrize(
    "text",
    [
        "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,10.5,20,40.5,60",
        "sep=;\nMy cats;;\n\nFile Name; Label; X min; Y min; X max; Y max\n;;;;;\na.jpg; cat; 10,5; 20; 40,5; 60;",
        "xmin\txmax\tymin\tymax\tfilename\tclass\n10.5\t40.5\t20\t60\ta.jpg\tcat",
        "a.jpg,cat,10.5,20,40.5,60",
        "a.jpg,10.5,20,40.5,60,cat",
    ],
)
def test_csv_as_people_save_it(folder, text):
    (label,) = read(text_file(folder / "a.csv", text)).images[0].labels
    assert (label.class_name, label.box, label.attributes) == ("cat", (10.5, 20, 30, 40), {})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('a.jpg,cat,1,2,"1,234",4', "thousands"),
        ('a.jpg,cat,1,"2,5",1.234,4', "thousands"),
        ("a.jpg,cat,1,2", "xmax on line 2"),
        ("Total,,1,2,3,4", "line 2 has no class"),
    ],
)
def test_csv_that_is_ambiguous_or_short_is_refused(folder, row, cause):
    with pytest.raises(UserError, match=cause):
        read(text_file(folder / "a.csv", f"filename,class,xmin,ymin,xmax,ymax\n{row}"))


def test_an_attribute_may_have_decimal_commas_though_the_corners_are_whole(folder):
    rows = ["filename;class;xmin;ymin;xmax;ymax;angle;seat", "a.jpg;cat;1;2;3;4;12,5;1,2", "a.jpg;cat;1;2;5;6;-3;back"]
    labels = read(text_file(folder / "a.csv", "\n".join(rows)))
    assert [label.attributes for label in labels.images[0].labels] == [
        {"angle": 12.5, "seat": "1,2"},
        {"angle": -3, "seat": "back"},
    ]


def test_a_box_of_no_class_never_becomes_background_for_the_named_ones(folder):
    box = '<box top="1" left="2" width="3" height="4">{}</box>'
    nameless, named = box.format(""), box.format("<label>cat</label>")
    document = '<dataset><images><image file="a.jpg">{}</image></images></dataset>'
    assert read(text_file(folder / "a.xml", document.format(nameless))).images[0].complete == {"object"}
    mixed = read(text_file(folder / "a.xml", document.format(nameless + named)))
    assert (len(mixed.images[0].labels), mixed.images[0].complete) == (2, set())
    assert "no class" in mixed.notes[0]


def test_near_twins_among_classes_are_pointed_out_and_values_tidied(folder):
    rows = ["filename,class,xmin,ymin,xmax,ymax,who", "a.jpg,cat,1,2,3,4,Tom\xa0Lee", "a.jpg,CAT.,1,2,3,4,Tom Lee"]
    labels = read(text_file(folder / "a.csv", "\n".join(rows)))
    assert "CAT. and cat" in labels.notes[0]
    assert {label.attributes["who"] for label in labels.images[0].labels} == {"Tom Lee"}


@pytest.mark.parametrize(("name", "text"), [("notes.json", '{"categories": [{"id": 0}]}'), ("classes.txt", "cat")])
def test_a_list_of_classes_does_not_decide_the_format(folder, name, text):
    text_file(folder / name, text)
    text_file(folder / "a.csv", "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,10,20,40,60")
    assert boxes(read(folder)) == {"a": [BOX]}
