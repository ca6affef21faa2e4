"""The peers' trainers, set up as their own tutorials do."""

import os
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from benchmarks.peers import environments
from benchmarks.processes import Cost, run

Images = list[dict[str, Any]]

CASCADE_WINDOW = 24
CASCADE_POSITIVE_SHARE = 0.9  # each stage replaces the positives it loses from the rest

HOG_LARGEST_ASPECT = 1.25
HOG_TRAINER = """
import sys, dlib
options = dlib.simple_object_detector_training_options()
options.C = 5
options.detection_window_size, options.add_left_right_image_flips, options.num_threads = map(int, sys.argv[1:])
dlib.train_simple_object_detector("labels.xml", "detector.svm", options)
"""


def train_cascade(images: Images, backgrounds: Path, stages: int, folder: Path) -> tuple[Path, Cost]:
    """An LBP cascade, with as many negatives as positives a stage and the default rates. Cropping is not timed."""
    programs = environments.opencv3() / "bin"
    lines = []
    for image in images:
        link = folder / f"{image['id']}{image['path'].suffix}"  # the list allows only relative paths without spaces
        link.symlink_to(image["path"])
        for found in image["objects"]:
            x, y, w, h = map(round, found["bbox"])
            if 0 <= x <= image["width"] - w and 0 <= y <= image["height"] - h:
                lines.append(f"{link.name} 1 {x} {y} {w} {h}\n")
    (folder / "positives.txt").write_text("".join(lines))
    (folder / "negatives.txt").write_text("".join(f"{path}\n" for path in sorted(backgrounds.resolve().iterdir())))

    samples = ("-vec", "positives.vec", "-w", CASCADE_WINDOW, "-h", CASCADE_WINDOW)
    run(programs / "opencv_createsamples", *samples, "-info", "positives.txt", "-num", len(lines), folder=folder)
    count = int(CASCADE_POSITIVE_SHARE * len(lines))
    settings = ("-featureType", "LBP", "-numStages", stages, "-numPos", count, "-numNeg", count)
    cost = run(
        programs / "opencv_traincascade", *samples, *settings, "-bg", "negatives.txt", "-data", ".", folder=folder
    )
    return folder / "cascade.xml", cost


def train_hog(images: Images, window: int, mirror: bool, folder: Path) -> tuple[Path, Cost]:
    """A dlib detector on all cores, with a square window of that side.

    dlib refuses labels that its window cannot match, so those that are too small after one upsampling, or far from
    square, become ignore regions.
    """
    dataset = ElementTree.Element("dataset")
    listed = ElementTree.SubElement(dataset, "images")
    for image in images:
        element = ElementTree.SubElement(listed, "image", file=str(image["path"]))
        for found in image["objects"]:
            x, y, w, h = map(round, found["bbox"])
            box = ElementTree.SubElement(element, "box", left=str(x), top=str(y), width=str(w), height=str(h))
            if found["iscrowd"] or h < window / 2 or max(w / h, h / w) > HOG_LARGEST_ASPECT:
                box.set("ignore", "1")
    ElementTree.ElementTree(dataset).write(folder / "labels.xml")
    settings = (window**2, int(mirror), os.cpu_count())
    cost = run(environments.dlib() / "bin/python", "-c", HOG_TRAINER, *settings, folder=folder)
    return folder / "detector.svm", cost
