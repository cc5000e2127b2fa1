"""A file for each format: from bytes to cells that have no types yet."""
