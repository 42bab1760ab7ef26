"""The keys of a job and of a result, for type checkers and editors."""
