-- nbgrader's tables. A test compares them with those that nbgrader itself makes.
CREATE TABLE IF NOT EXISTS alembic_version (version_num VARCHAR(32) NOT NULL);
INSERT INTO alembic_version
    SELECT 'e43177bfe90b' WHERE NOT EXISTS (SELECT * FROM alembic_version);
CREATE TABLE IF NOT EXISTS course (id VARCHAR(128) NOT NULL PRIMARY KEY);
INSERT OR IGNORE INTO course VALUES ('default_course');
CREATE TABLE IF NOT EXISTS assignment (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    name VARCHAR(128) NOT NULL UNIQUE,
    duedate DATETIME,
    course_id VARCHAR(128) NOT NULL REFERENCES course (id)
);
CREATE TABLE IF NOT EXISTS notebook (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    name VARCHAR(128) NOT NULL,
    assignment_id VARCHAR(32) REFERENCES assignment (id),
    kernelspec VARCHAR(1024),
    UNIQUE (name, assignment_id)
);
CREATE TABLE IF NOT EXISTS base_cell (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    name VARCHAR(128) NOT NULL,
    notebook_id VARCHAR(32) NOT NULL REFERENCES notebook (id),
    type VARCHAR(50),
    UNIQUE (name, notebook_id, type)
);
CREATE TABLE IF NOT EXISTS grade_cells (
    id VARCHAR(32) NOT NULL PRIMARY KEY REFERENCES base_cell (id),
    max_score FLOAT NOT NULL,
    cell_type VARCHAR(8) NOT NULL
);
CREATE TABLE IF NOT EXISTS task_cells (
    id VARCHAR(32) NOT NULL PRIMARY KEY REFERENCES base_cell (id),
    max_score FLOAT NOT NULL,
    cell_type VARCHAR(8) NOT NULL
);
CREATE TABLE IF NOT EXISTS solution_cells (
    id VARCHAR(32) NOT NULL PRIMARY KEY REFERENCES base_cell (id)
);
CREATE TABLE IF NOT EXISTS source_cell (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    name VARCHAR(128) NOT NULL,
    cell_type VARCHAR(8) NOT NULL,
    locked BOOLEAN NOT NULL,
    source TEXT,
    checksum VARCHAR(128),
    notebook_id VARCHAR(32) REFERENCES notebook (id),
    UNIQUE (name, notebook_id)
);
CREATE TABLE IF NOT EXISTS student (
    id VARCHAR(128) NOT NULL PRIMARY KEY,
    first_name VARCHAR(128),
    last_name VARCHAR(128),
    email VARCHAR(128),
    lms_user_id VARCHAR(128)
);
CREATE TABLE IF NOT EXISTS submitted_assignment (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    assignment_id VARCHAR(32) REFERENCES assignment (id),
    student_id VARCHAR(128) REFERENCES student (id),
    timestamp DATETIME,
    extension DATETIME,
    UNIQUE (assignment_id, student_id)
);
CREATE TABLE IF NOT EXISTS submitted_notebook (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    assignment_id VARCHAR(32) REFERENCES submitted_assignment (id),
    notebook_id VARCHAR(32) REFERENCES notebook (id),
    flagged BOOLEAN,
    late_submission_penalty FLOAT,
    UNIQUE (notebook_id, assignment_id)
);
CREATE TABLE IF NOT EXISTS grade (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    notebook_id VARCHAR(32) REFERENCES submitted_notebook (id),
    cell_id VARCHAR(32) REFERENCES base_cell (id),
    auto_score FLOAT,
    manual_score FLOAT,
    extra_credit FLOAT,
    needs_manual_grade BOOLEAN NOT NULL,
    UNIQUE (cell_id, notebook_id)
);
CREATE TABLE IF NOT EXISTS comment (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    notebook_id VARCHAR(32) REFERENCES submitted_notebook (id),
    cell_id VARCHAR(32) REFERENCES base_cell (id),
    auto_comment TEXT,
    manual_comment TEXT,
    UNIQUE (cell_id, notebook_id)
);

-- Ours. Without the indexes, reading one student's marks scans those of the class.
CREATE INDEX IF NOT EXISTS companion_grades ON grade (notebook_id);
CREATE INDEX IF NOT EXISTS companion_comments ON comment (notebook_id);
CREATE INDEX IF NOT EXISTS companion_notebooks ON submitted_notebook (assignment_id);

-- Everything ever handed in, in order of arrival: a HandIn a row, as JSON.
CREATE TABLE IF NOT EXISTS companion_hand_in (
    id INTEGER PRIMARY KEY,
    withdrawn BOOLEAN NOT NULL DEFAULT 0,
    facts TEXT NOT NULL
);

-- The last marking of a submitted notebook. `fingerprint` says what was marked and how,
-- `checker` by which version of the checks, and `record` is a record.Record, as JSON.
CREATE TABLE IF NOT EXISTS companion_marking (
    id VARCHAR(32) NOT NULL PRIMARY KEY REFERENCES submitted_notebook (id),
    hand_in INTEGER,
    fingerprint TEXT NOT NULL,
    checker TEXT NOT NULL,
    hold TEXT NOT NULL,
    retry BOOLEAN NOT NULL,
    flag TEXT NOT NULL DEFAULT '',
    record TEXT
);

-- The due date of an assignment, or the extension of a submitted one, as course.toml last
-- gave it. A date that differs in nbgrader's own table was set there since.
CREATE TABLE IF NOT EXISTS companion_date (id VARCHAR(32) NOT NULL PRIMARY KEY, given TEXT);

-- Whose variant of a paper marks a hand-in, if a person has said: see settling.py. Rows
-- are only ever added, and the last counts. One with no variant takes that back.
CREATE TABLE IF NOT EXISTS companion_settlement (
    id INTEGER PRIMARY KEY,
    hand_in INTEGER NOT NULL,
    variant TEXT NOT NULL,
    marker TEXT NOT NULL,
    time TEXT NOT NULL,
    reason TEXT NOT NULL
);

-- A mark or comment that was passed on within a team, by its id: see teammates.py.
CREATE TABLE IF NOT EXISTS companion_passed_on (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
);

-- Each change to a manual mark, extra credit or comment. Rows are only ever added.
-- `entry` is the id in `grade` or `comment`. The names outlast that row.
CREATE TABLE IF NOT EXISTS companion_history (
    id INTEGER PRIMARY KEY,
    entry VARCHAR(32) NOT NULL,
    student TEXT NOT NULL,
    problem_set TEXT NOT NULL,
    question TEXT NOT NULL,
    field TEXT NOT NULL,
    old,
    new,
    automatic FLOAT,
    marker TEXT NOT NULL,
    source TEXT NOT NULL,
    time TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS companion_entries ON companion_history (entry);

-- One sharing out of a set's answers. `questions` has each one's points and its rubric's.
CREATE TABLE IF NOT EXISTS companion_split (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    problem_set TEXT NOT NULL,
    number INTEGER NOT NULL,
    questions TEXT NOT NULL
);

-- An answer that went to a marker. `ground` is a hash of what they were shown, `comment`
-- is the one that it had then, and `settled` lists what has come back for it, as JSON.
CREATE TABLE IF NOT EXISTS companion_dealt (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    split VARCHAR(32) NOT NULL REFERENCES companion_split (id),
    marker TEXT NOT NULL,
    notebook VARCHAR(32) NOT NULL,
    student TEXT NOT NULL,
    question TEXT NOT NULL,
    ground TEXT NOT NULL,
    comment TEXT NOT NULL,
    settled TEXT NOT NULL DEFAULT '[]'
);
