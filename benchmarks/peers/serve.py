"""Runs one detector on one thread: `serve.py KIND MODEL MIN_SIZE [SPEED]`.

For each image path on standard input it prints a line of JSON, with the boxes and the seconds that detection alone
took. It runs in the detector's own environment, so each library is imported only where it is used.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial

Read = Callable[[str], object]
Detect = Callable[[object], list]  # to (box, score) pairs

CASCADE_SCALE_STEP = 1.1
DLIB_THRESHOLD = -1.0  # below its default of 0, to draw the whole curve; it hardly changes the time


def lisa(model: str, min_size: int, speed: str = "0") -> tuple[Read, Detect]:
    import cv2

    from lisa_studio.detector import EVERY_BOX, Detector

    cv2.setNumThreads(1)
    detector = Detector.load(model)
    detect = partial(detector.detect, min_size=min_size, threshold=EVERY_BOX, speed=float(speed), threads=1)
    flags = cv2.IMREAD_ANYCOLOR if detector.model.cascade.uses_colour else cv2.IMREAD_GRAYSCALE  # as the peers get it
    return partial(cv2.imread, flags=flags), lambda image: [(f.box, f.score) for f in detect(image)]


def cascade(model: str, min_size: int) -> tuple[Read, Detect]:
    """An OpenCV cascade. A box's score is its number of neighbours."""
    import cv2

    cv2.setNumThreads(1)
    classifier = cv2.CascadeClassifier(model)

    def detect(image: object) -> list:
        found = classifier.detectMultiScale2(image, CASCADE_SCALE_STEP, minNeighbors=1, minSize=(min_size, min_size))
        return list(zip(*found, strict=True))

    return partial(cv2.imread, flags=cv2.IMREAD_GRAYSCALE), detect


def hog(model: str, min_size: int) -> tuple[Read, Detect]:
    """A dlib detector, on the image upsampled once. Its window decides the smallest size it finds."""
    import dlib

    detector = dlib.get_frontal_face_detector() if model == "face" else dlib.fhog_object_detector(model)

    def detect(image: object) -> list:
        boxes, scores, _ = detector.run(image, 1, DLIB_THRESHOLD)
        return [((b.left(), b.top(), b.width(), b.height()), score) for b, score in zip(boxes, scores, strict=True)]

    return dlib.load_grayscale_image, detect


def main(kind: str, model: str, min_size: str, *options: str) -> None:
    read, detect = {"lisa": lisa, "cascade": cascade, "hog": hog}[kind](model, int(min_size), *options)
    for line in sys.stdin:
        image = read(line.rstrip("\n"))
        started = time.perf_counter()
        found = detect(image)
        seconds = time.perf_counter() - started
        results = [{"bbox": list(map(float, box)), "score": float(score)} for box, score in found]
        print(json.dumps({"seconds": seconds, "results": results}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
