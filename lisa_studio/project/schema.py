"""The tables of `project.db`. Changing them takes a new version, and a migration from this one."""

VERSION = 1
APPLICATION_ID = int.from_bytes(b"LISA")

# Ids are never reused, so undo can put a row back under its own. References are checked at commit and never cascade,
# so undo cannot remove a row that another window has built on.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};

CREATE TABLE classes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    category_id INTEGER NOT NULL UNIQUE,
    colour TEXT NOT NULL,
    aspect REAL,
    mirror INTEGER,
    turn REAL
);
CREATE TABLE attributes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL
);
CREATE TABLE images (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file_name TEXT NOT NULL UNIQUE,
    split TEXT NOT NULL DEFAULT 'train',
    video TEXT,
    complete TEXT NOT NULL DEFAULT '',  -- ids of classes, apart by spaces; deleted ones may linger
    in_fractions INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX images_by_video ON images (video);
CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    image_id INTEGER NOT NULL REFERENCES images DEFERRABLE INITIALLY DEFERRED,
    class_id INTEGER REFERENCES classes DEFERRABLE INITIALLY DEFERRED,
    x REAL NOT NULL, y REAL NOT NULL, w REAL NOT NULL, h REAL NOT NULL,
    attributes TEXT,  -- a JSON object
    outline TEXT,  -- a JSON list of polygons
    ignored INTEGER NOT NULL,
    score REAL  -- set for suggestions
);
CREATE INDEX labels_by_image ON labels (image_id, class_id, ignored, score);
CREATE INDEX labels_by_class ON labels (class_id, ignored, score);
CREATE TABLE rejected (  -- suggestions that must not come back
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    image_id INTEGER NOT NULL REFERENCES images DEFERRABLE INITIALLY DEFERRED,
    class_id INTEGER NOT NULL REFERENCES classes DEFERRABLE INITIALLY DEFERRED,
    x REAL NOT NULL, y REAL NOT NULL, w REAL NOT NULL, h REAL NOT NULL
);
CREATE INDEX rejected_by_image ON rejected (image_id);

-- What imports have brought, so that a second import neither doubles it nor undoes later edits.
CREATE TABLE imported (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    image_id INTEGER NOT NULL UNIQUE REFERENCES images DEFERRABLE INITIALLY DEFERRED,
    origin TEXT NOT NULL,
    digests TEXT NOT NULL
);
CREATE TABLE imported_classes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    class_id INTEGER NOT NULL
);

-- Outside undo: what was last seen of each image's file, and the runs.
CREATE TABLE files (
    image_id INTEGER PRIMARY KEY,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL,
    missing INTEGER NOT NULL,
    needs_review INTEGER NOT NULL
);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    class_id INTEGER,
    class_name TEXT NOT NULL,  -- shown once the class is deleted
    state TEXT NOT NULL,
    created TEXT NOT NULL,
    settings TEXT NOT NULL,
    summary TEXT NOT NULL
);
"""

IMPOSSIBLE_ROWS = (
    """SELECT 1 FROM labels WHERE NOT (typeof(x) = 'real' AND typeof(y) = 'real' AND typeof(w) = 'real'
        AND typeof(h) = 'real' AND json_valid(ifnull(attributes, '0')) AND json_valid(ifnull(outline, '0')))""",
    "SELECT 1 FROM images WHERE split NOT IN ('train', 'val', 'test') OR typeof(file_name) != 'text'",
    "SELECT 1 FROM attributes WHERE kind NOT IN ('category', 'number', 'angle')",
    "SELECT 1 FROM runs WHERE datetime(created) IS NULL",
)
# Reading these fails if any of the text is no longer UTF-8.
ALL_TEXT = (
    "SELECT group_concat(attributes) FROM labels",
    "SELECT group_concat(file_name), group_concat(video), group_concat(complete) FROM images",
    "SELECT group_concat(name), group_concat(colour) FROM classes",
    "SELECT group_concat(name) FROM attributes",
    "SELECT group_concat(origin), group_concat(digests) FROM imported",
    "SELECT group_concat(name) FROM imported_classes",
    "SELECT group_concat(stamp || digest) FROM files",
    "SELECT group_concat(name || class_name || state || settings || summary) FROM runs",
)
