"""Each section of the report as data: the values of `schemas.report`. Nothing here draws."""
