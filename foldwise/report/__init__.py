"""A job's answer for people: `verdict` in plain words, and `page` as one self-contained HTML file.

Nothing is imported here, so that the words cost no plotting library.
"""
