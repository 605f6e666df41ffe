"""A teaching team: share out a set's written answers, and take the marks back.

    answers     what there is for a person to mark
    splitting   deals them out; `pages` writes a marker's page, `anonymity` hides names
    rerunning   runs their code, for its figures and output
    marks_file  reads the file that a page saves
    merging     enters its marks, and reports what it may not overwrite
    listing     the history of manual marks, for the instructor to read

A *split* is one sharing out. Each answer in it has a random *code*, and only the
gradebook knows whose answer that is.
"""
