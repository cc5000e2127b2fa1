"""The array functions that find the linear learners' weights."""
