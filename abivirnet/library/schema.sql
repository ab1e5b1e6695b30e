-- Format 1 of a library. docs/formats.md explains it.

CREATE TABLE videos (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,  -- the hash of its content
    name TEXT NOT NULL,  -- the end of its path, which no other video that is there has
    path BLOB NOT NULL,  -- where it is, or last was. It is relative to the library, if inside it
    is_gone INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL,
    unplayable TEXT,
    captioner TEXT NOT NULL,  -- a hash of the model and its flags. Empty if some part could not be read
    cue_count INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX videos_in_order ON videos (name) WHERE NOT is_gone;

CREATE TABLE files (
    path BLOB PRIMARY KEY,
    video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL  -- its size and time: while they hold, it need not be read
) WITHOUT ROWID;
CREATE INDEX files_of_video ON files (video);

CREATE TABLE cues (
    id INTEGER PRIMARY KEY,
    video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    start REAL NOT NULL,  -- these four are the model's
    end REAL NOT NULL,
    text TEXT NOT NULL,
    confidence REAL NOT NULL,
    correction TEXT,  -- JSON
    shown_start REAL AS (iif(correction ->> 'checked', correction ->> 'start', start)) STORED,
    sureness REAL AS (iif(correction ->> 'checked' OR correction ->> 'deleted', 2, confidence)) STORED,
    UNIQUE (video, start, end)
);
CREATE INDEX cues_in_order ON cues (video, shown_start);
CREATE INDEX cues_by_doubt ON cues (sureness);
CREATE INDEX corrected_cues ON cues (video) WHERE correction IS NOT NULL;

CREATE TABLE pictures (
    cue INTEGER PRIMARY KEY REFERENCES cues ON DELETE CASCADE,
    embedding BLOB,  -- 768 little-endian float16
    thumbnail BLOB  -- JPEG
);
CREATE INDEX pictures_to_embed ON pictures (cue) WHERE embedding IS NULL AND thumbnail IS NOT NULL;

CREATE TABLE uploads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,  -- of its file in uploads/
    state TEXT NOT NULL DEFAULT 'waiting',
    detail TEXT NOT NULL DEFAULT '',
    key TEXT NOT NULL DEFAULT ''  -- of its video, once it is done
);

-- Pages watch this count of changes.
CREATE TABLE changes (count INTEGER NOT NULL);
INSERT INTO changes VALUES (0);

-- These two follow from the rest, and hold only the cues that can be found.
CREATE TABLE signs (
    cue INTEGER PRIMARY KEY REFERENCES cues ON DELETE CASCADE,
    commonness REAL NOT NULL,
    bits BLOB NOT NULL
);
CREATE VIRTUAL TABLE words USING fts5 (
    said, written, name, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER forget_words AFTER DELETE ON cues BEGIN
    DELETE FROM words WHERE rowid = old.id;
END;
