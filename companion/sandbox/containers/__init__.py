"""The sandbox inside Docker or Podman, for a computer whose kernel cannot confine.

    grader -> launching -> the engine's stdin and stdout -> relay -> the usual sandbox

Only students' code goes in. The course, its seed and the judge stay with the grader, and
no folder is shared. So a container has no secret to give away and no stored work to
spoil, and Landlock never meets a bind mount, on which it can fail.
"""
